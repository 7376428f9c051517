package dev.deadheat.hunt;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.deadheat.testing.Hunt;
import dev.deadheat.testing.Sample;
import dev.deadheat.testing.Schemas;
import dev.deadheat.testing.Shell;
import dev.deadheat.testing.Toolchain;
import dev.deadheat.testing.Verdicts;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Memory orders that are too weak, their fixes, and what orders threads with no hook. */
class WeakMemoryTest {
  private static final Sample PUBLISH = Sample.named("weak/relaxed_publish.c");
  private static final Sample SLOT = Sample.named("weak/slot_given_back_early.c");
  private static final Sample BOTH_ENTER = Sample.named("weak/both_enter.c");

  private static final String FLAG_LIBRARY =
      """
      static int flag;
      void give(void) { __atomic_store_n(&flag, 1, __ATOMIC_RELEASE); }
      int take(void) { return __atomic_load_n(&flag, __ATOMIC_ACQUIRE); }
      """;

  private static final String FLAG_USER =
      """
      #include <assert.h>
      #include <dlfcn.h>
      #include <pthread.h>
      #include <sched.h>
      #include <stdatomic.h>
      #ifdef OPENED
      static void (*give)(void);
      static int (*take)(void);
      #else
      void give(void);
      int take(void);
      #endif
      static atomic_int sent;
      int data;
      static void *send_one(void *unused) {
          data = 42;
          atomic_store_explicit(&sent, 1, memory_order_relaxed);
          give();
          return unused;
      }
      int main(void) {
      #ifdef OPENED
          void *library = dlopen("./libflag.so", RTLD_NOW);
          give = dlsym(library, "give");
          take = dlsym(library, "take");
      #endif
          pthread_t thread;
          pthread_create(&thread, NULL, send_one, NULL);
          while (!take()) sched_yield();
          assert(atomic_load_explicit(&sent, memory_order_relaxed) == 1 && data == 42);
          return pthread_join(thread, NULL);
      }
      """;

  @TempDir Path folder;

  static Stream<Arguments> samples() throws IOException {
    return Sample.in(Sample.PROGRAMS.resolve("weak")).stream()
        .flatMap(sample -> Stream.of(Toolchain.values()).map(each -> Arguments.of(sample, each)));
  }

  private Shell shell() {
    return Shell.in(folder).warm();
  }

  private Hunt hunt(Object... words) {
    return Hunt.run(shell(), "hunt", "--runs", 100, words);
  }

  /** Builds the sample with one word replaced in each of its marked lines that has it. */
  private Path edited(Sample sample, String word, String other) throws IOException {
    List<String> lines =
        Files.readAllLines(sample.source()).stream()
            .map(line -> line.contains("// WEAK") ? line.replace(word, other) : line)
            .toList();
    return new Sample(Files.write(folder.resolve(sample.toString()), lines)).build(shell());
  }

  @ParameterizedTest
  @MethodSource("samples")
  void givesTheResultThatItCarries(Sample sample, Toolchain toolchain) {
    Verdicts.check(sample, shell(), sample.build(toolchain.in(folder)));
  }

  @Test
  void theReportTellsTheStaleValueTheFixAndTheMachines() throws IOException {
    Hunt hunt = hunt(PUBLISH.build(shell())).expect(66);

    Schemas.check(hunt.out());
    assertThat(hunt.findings()).hasSize(1);
    assertThat(hunt.text())
        .contains(
            "reads 0, though thread 1 has stored 42",
            "Fix: make the store in publish (relaxed_publish.c:12) `release`; it is `relaxed`.",
            "only ARM, POWER or a compiler can");
    String again = shell().run(Shell.DEADHEAT, "report", hunt.out()).expect(66).out();
    assertThat(again).contains("Fix: make the store in publish");
  }

  @Test
  void aHarmlessRaceWhoseFixLiesInTheCxxLibraryIsUnsure() {
    Path source =
        shell()
            .write(
                "count.cpp",
                """
                #include <memory>
                #include <thread>
                int seen;
                int main() {
                  auto shared = std::make_shared<int>(1);
                  std::thread reader([copy = shared]() mutable { seen = *copy; copy.reset(); });
                  while (shared.use_count() > 1) std::this_thread::yield();
                  *shared = 2;
                  reader.join();
                }
                """);

    Hunt hunt = hunt(source).expect(0);

    assertThat(hunt.text()).contains("unsure: data race", "shared_ptr_base.h", "C++ library's own");
  }

  @Test
  void sequentialConsistencyTurnsItOff() {
    hunt("--memory-model", "sc", PUBLISH.build(shell())).expect(0);
    assertThat(hunt("--memory-model", "tso", "./program").expect(2).result().err())
        .containsIgnoringCase("c11");
  }

  @Test
  void aPrebuiltProgramIsSaidToBeUnchecked() {
    String note = "Memory orders were not checked";
    assertThat(hunt(BOTH_ENTER.buildWith("gcc", shell())).text()).contains(note);
    assertThat(hunt(BOTH_ENTER.build(shell())).text()).doesNotContain(note);
  }

  @ParameterizedTest
  @ValueSource(strings = {"libflag.so -Wl,-rpath,.", "flag.o", "-DOPENED -ldl"})
  void aPrebuiltLibraryMayOrderThreads(String link) {
    Shell shell = shell();
    shell.write("flag.c", FLAG_LIBRARY);
    shell.run("gcc", "-O2", "-fPIC", "-c", "flag.c").expect(0);
    shell.run("gcc", "-shared", "flag.o", "-o", "libflag.so").expect(0);
    Path user = shell.write("user.c", FLAG_USER);
    shell.run(Shell.CC, "-O1", "-g", "-pthread", user, link.split(" ", -1), "-o", "user").expect(0);

    hunt("./user").expect(0);
  }

  @ParameterizedTest
  @EnumSource(Toolchain.class)
  void callsOfALibraryWithHooksOrderNothing(Toolchain toolchain) {
    Shell shell = toolchain.in(folder);
    String counter = "static int calls; void count(void) { __atomic_fetch_add(&calls, 1, 0); }";
    shell.write("flag.c", FLAG_LIBRARY.replace("RELEASE", "RELAXED") + counter);
    shell.run(Shell.CC, "-O1", "-g", "-fPIC", "-shared", "flag.c", "-o", "libflag.so").expect(0);
    shell.write(
        "user.c",
        "void count(void);\n"
            + FLAG_USER
                .replaceAll("atomic_store.*", "count(); count();")
                .replaceAll("assert\\(.*&& ", "count(); count(); assert("));
    shell.run(Shell.CC, "-O1", "-g", "user.c", "./libflag.so", "-o", "user").expect(0);

    assertThat(hunt("./user").expect(66).text())
        .contains("Fix: make the store in give (flag.c:2) `release`");
  }

  @Test
  void aFunctionWithNoHooksInALibraryWithHooksMayOrderThreads() {
    Shell shell = shell();
    shell.write(
        "flag.c",
        FLAG_LIBRARY.replaceAll("(?m)^(?=void|int)", "__attribute__((no_sanitize_thread)) ")
            + "int hooked(int *pointer) { return *pointer; }");
    shell.run(Shell.CC, "-O1", "-g", "-fPIC", "-shared", "flag.c", "-o", "libflag.so").expect(0);
    Path user = shell.write("user.c", FLAG_USER);
    shell.run(Shell.CC, "-O1", "-g", user, "./libflag.so", "-o", "user").expect(0);

    hunt("./user").expect(0);
  }

  @Test
  void aLibraryThatIsOpenedLateIsCheckedAndReplayed() {
    Shell shell = shell();
    shell.write("flag.c", FLAG_LIBRARY.replace("RELEASE", "RELAXED"));
    shell.run(Shell.CC, "-O1", "-g", "-fPIC", "-shared", "flag.c", "-o", "libflag.so").expect(0);
    Path user =
        shell.write("user.c", FLAG_USER.replaceAll(".*atomic_store.*", "").replace("== 1", "== 0"));
    shell.run(Shell.CC, "-O1", "-g", "-pthread", "-DOPENED", user, "-ldl", "-o", "user").expect(0);

    Hunt hunt = hunt("./user").expect(66);

    assertThat(hunt.text()).contains("Fix: make the store in give (flag.c:2) `release`");
    assertThat(hunt.replay(hunt.findings().getFirst(), 2).out()).endsWith("reproduced 2 of 2\n");
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void verifyTellsAFixFromNone(boolean isHarmless) throws IOException {
    Sample sample = isHarmless ? SLOT : PUBLISH;
    Path out = hunt(edited(sample, "", "")).expect(66).out();

    edited(sample, "// WEAK", "; // still weak");
    assertThat(shell().run(Shell.DEADHEAT, "verify", "--runs", 100, out).expect(66).out())
        .contains("NOT FIXED");
    edited(sample, "relaxed", "release");
    assertThat(shell().run(Shell.DEADHEAT, "verify", "--runs", 100, out).expect(0).out())
        .contains("verified 1 of 1");
  }

  @Test
  void verifyFindsThatHalfAFixIsNone() throws IOException {
    Path out = hunt(edited(BOTH_ENTER, "", "")).expect(66).out();

    edited(BOTH_ENTER, "order_release", "order_seq_cst");

    assertThat(shell().run(Shell.DEADHEAT, "verify", "--runs", 100, out).expect(66).out())
        .contains("NOT FIXED");
  }

  @Test
  void aWarningOfThreadSanitizerGetsItsVerdict() {
    Shell shell = shell();
    Path sanitized = PUBLISH.buildWith("gcc", shell, "-fsanitize=thread");
    Path log = shell.write("tsan.log", shell.run("setarch", "-R", sanitized).expect(66).err());

    Hunt hunt = Hunt.run(shell, "reproduce", "--from-tsan", log, PUBLISH.build(shell)).expect(66);

    assertThat(hunt.report().get("tsanWarnings").findValuesAsText("verdict"))
        .containsExactly("harmful");
    assertThat(hunt.text()).contains("Fix: make the store in publish");
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aNativeReplaySaysThatItCannotForceIt(boolean isHarmless) {
    Hunt hunt = hunt((isHarmless ? SLOT : PUBLISH).build(shell())).expect(66);
    Path schedule = hunt.schedule(hunt.findings().getFirst());

    Shell.Result result = Shell.in(folder).run(Shell.DEADHEAT, "replay", schedule, "--native");

    assertThat(result.expect(2).out().replace('\n', ' '))
        .contains(isHarmless ? "are too weak" : "needs a stale value", "without --native");
  }

  @Test
  void gdbSeesTheStaleValue() {
    Hunt hunt = hunt(BOTH_ENTER.build(shell())).expect(66);
    JsonNode finding = hunt.findings().getFirst();

    Shell.Result result =
        Shell.in(folder)
            .stdin("p entered\nquit\n")
            .run(Shell.DEADHEAT, "replay", hunt.schedule(finding), "--gdb");

    assertThat(result.out()).contains("SIGABRT", "$1 = 2");
  }

  /** The wrapper defines macros in place of clang's built-in functions. */
  @ParameterizedTest
  @EnumSource(Toolchain.class)
  void everyFormOfCompareAndSwapStillBuildsAndWorks(Toolchain toolchain) {
    Shell shell = toolchain.in(folder);
    Path source =
        shell.write(
            "forms.cpp",
            """
            #include <atomic>
            #include <utility>
            namespace {
            struct Odd { char bytes[3]; };
            template <class A, class B> int *first(std::pair<A, B> &pair) { return &pair.first; }
            int calls;
            int one() { return ++calls; }
            }
            int main() {
              std::pair<int, int> pair{0, 0};
              int expected = 0;
              bool held = __atomic_compare_exchange_n(first<int, int>(pair), &expected, one(), false, 5, 5);
              held &= !__atomic_compare_exchange_n(&pair.first, &expected, 2, true, 0, 0) && expected == 1;
              __atomic_compare_exchange_n(&pair.first, &expected, 2, expected == 1, 5, 5);
              Odd odd{}, old{}, next{{1}};
              while (!__atomic_compare_exchange(&odd, &old, &next, true, 5, 5)) {}
              held &= __sync_bool_compare_and_swap(&pair.second, 0, 1);
              std::atomic<long> wide{1};
              for (long seen = 0; !wide.compare_exchange_weak(seen, 2);) {}
              return !(held && calls == 1 && pair.first == 2 && odd.bytes[0] == 1 && wide == 2);
            }
            """);
    for (String dialect : List.of("-masm=att", "-masm=intel")) {
      shell
          .run(
              Shell.CXX,
              "-Wall",
              "-Wextra",
              "-Wshadow",
              "-pedantic",
              "-Werror",
              "-Wno-atomic-alignment",
              dialect,
              source,
              "-latomic")
          .expect(0);
      shell.run("./a.out").expect(0);
    }
  }
}

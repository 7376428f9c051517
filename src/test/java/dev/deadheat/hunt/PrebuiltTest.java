package dev.deadheat.hunt;

import static org.assertj.core.api.Assertions.assertThat;

import dev.deadheat.testing.Hunt;
import dev.deadheat.testing.Sample;
import dev.deadheat.testing.Shell;
import dev.deadheat.testing.Snippets;
import dev.deadheat.testing.Verdicts;
import java.io.IOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Programs and libraries that were built without the wrappers. */
class PrebuiltTest {
  private static final String CRASHES = Snippets.RACE + "int main(void) { race(); }";

  @TempDir Path folder;
  private Shell shell;

  @BeforeEach
  void openShell() {
    shell = Shell.in(folder).warm();
  }

  private Path gcc(String code, Object... flags) {
    shell.run("gcc", "-pthread", Snippets.source(shell, code), "-o", "program", flags).expect(0);
    return folder.resolve("program");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "fails/bare_increment.c", "fails/deep_pair.c", "fails/event_loop.c", "fails/lock_cycle.c",
            "fails/log_overflow.c", "fails/one_context.c",
        "fails/vector_growth.cpp", "races/lost_update.c", "races/shared_stack_slot.c",
            "clean/own_locks.c", "clean/forks_and_signals.c", "clean/cancellation.c"
      })
  void givesTheResultThatItCarries(String name) {
    Sample sample = Sample.named(name);
    Verdicts.check(sample, shell, sample.buildWith(sample.isCxx() ? "g++" : "gcc", shell));
  }

  @Test
  void withoutSymbolsTheReportShowsOffsetsAndInstructions() {
    Hunt hunt = Hunt.run(shell, "reproduce", gcc(CRASHES, "-s")).expect(66);
    assertThat(hunt.text())
        .containsPattern("in program\\+0x\\p{XDigit}+")
        .contains("the global at program+0x", "<- depends on the read")
        .containsPattern("> 0x\\p{XDigit}+  mov qword ptr");
  }

  @Test
  void aDebugLinkGivesNamesAndLines() {
    gcc(CRASHES, "-g");
    shell
        .run(
            "sh",
            "-ec",
            "objcopy --only-keep-debug program symbols; strip program; objcopy"
                + " --add-gnu-debuglink=symbols program")
        .expect(0);
    assertThat(Hunt.run(shell, "reproduce", "./program").expect(66).text())
        .contains("in use (program.c:");
  }

  @Test
  void aLibraryThatDlopenFindsByTheProgramsOwnPathIsPatched() throws IOException {
    Files.move(
        gcc(Snippets.RACE, "-shared", "-fPIC"),
        Files.createDirectory(folder.resolve("lib")).resolve("libplug.so"));
    Path program =
        gcc(
            """
            #include <dlfcn.h>
            int main(void) {
                dlclose(dlopen("libplug.so", RTLD_NOW));
                ((void (*)(void))dlsym(dlopen("libplug.so", RTLD_NOW), "race"))();
            }
            """,
            "-Wl,-rpath,$ORIGIN/lib");
    Hunt hunt = Hunt.run(shell, "reproduce", program).expect(66);
    assertThat(hunt.findings().getFirst().at("/races/0/accesses/0/module").asText())
        .endsWith("/libplug.so");
    assertThat(hunt.replay(hunt.findings().getFirst(), 3).out()).endsWith("reproduced 3 of 3\n");
  }

  @Test
  void moduleAddsALibraryToASourceBuildAndNarrowsAPrebuiltOne() throws IOException {
    Files.move(gcc(Snippets.RACE, "-shared", "-fPIC"), folder.resolve("librace.so"));
    String caller = "void race(void);\nint main(void) { race(); }";
    List<String> link = List.of("-L.", "-lrace", "-Wl,-rpath,$ORIGIN");
    Path program = Snippets.build(shell, caller, link);
    assertThat(Hunt.run(shell, "hunt", "--runs", 20, program).expect(0).text())
        .contains("librace.so (100%)");
    Hunt hunt = Hunt.run(shell, "reproduce", "--module", "librace", program);
    assertThat(hunt.effects()).containsExactly("crash");
    assertThat(hunt.replay(hunt.findings().getFirst(), 2).out()).endsWith("reproduced 2 of 2\n");

    gcc(caller, link);
    assertThat(
            Hunt.run(
                    shell,
                    "hunt",
                    "--runs",
                    20,
                    "--module",
                    "./program",
                    "--module",
                    "libnone",
                    program)
                .expect(0)
                .text())
        .contains("librace.so (100%)", "--module libnone names nothing");
  }

  @Test
  void codeWithoutUnwindTablesIsSaidToBeUnseen() {
    Hunt hunt =
        Hunt.run(shell, "hunt", "--runs", 10, gcc(CRASHES, "-fno-asynchronous-unwind-tables"))
            .expect(0);
    assertThat(hunt.text()).containsPattern("not seen: program \\([5-9]\\d%\\)");
  }

  @Test
  void aLibraryOfDataAloneIsNotCalledUnseen() {
    shell
        .run("gcc", "-shared", shell.write("data.c", "const int data = 0;"), "-o", "libdata.so")
        .expect(0);
    Path program =
        gcc(
            "extern int data;\nint main(void) { both(nothing, nothing); return data; }",
            "-L.",
            "-ldata",
            "-Wl,-rpath,$ORIGIN");
    assertThat(Hunt.run(shell, "hunt", "--runs", 5, program).expect(0).text())
        .doesNotContain("not seen");
  }

  @Test
  void aProgramThatRewritingChangesIsNotBlamed() {
    Path program =
        gcc(
            """
            int main(int count, char **words) {
                both(nothing, nothing);
                const volatile unsigned char *code = (void *)((char *)nothing + count - 1);
                assert(*code != 0xE9);
            }
            """,
            "-fno-pie",
            "-no-pie");
    Shell.Result result = Hunt.run(shell, "hunt", program).expect(1).result();
    assertThat(result.err())
        .contains("the rewritten code is at fault, not the program", "--module")
        .doesNotContain("\tat ");
  }

  @Test
  void aDamagedCacheEntryIsMadeAgain() throws IOException {
    Shell cached =
        shell
            .env("JAVA_HOME", System.getProperty("java.home"))
            .env("XDG_CACHE_HOME", folder.resolve("cache").toString());
    Path program = gcc(CRASHES);
    Hunt.run(cached, "reproduce", program).expect(66);
    try (DirectoryStream<Path> entries =
        Files.newDirectoryStream(folder.resolve("cache/deadheat/patches"))) {
      Path entry = entries.iterator().next();
      byte[] whole = Files.readAllBytes(entry);
      byte[] damaged = whole.clone();
      Arrays.fill(damaged, 200, whole.length - 200, (byte) 0);
      Files.write(entry, damaged);
      assertThat(Hunt.run(cached, "reproduce", program).effects()).containsExactly("crash");
      assertThat(entry).hasBinaryContent(whole);
    }
  }

  @Test
  void withJemallocTheGuardStillServesMallocAndSaysWhatItMisses() {
    Path program =
        Sample.named("fails/use_after_free.c")
            .buildWith("gcc", shell, "-Wl,--no-as-needed", "-l:libjemalloc.so.2");
    Hunt hunt = Hunt.run(shell, "reproduce", program);
    assertThat(hunt.effects()).containsExactly("use-after-free");
    assertThat(hunt.text()).contains("The heap guard is off for the blocks that it serves");
  }

  @Test
  void whatCannotBeHuntedIsRefusedWithTheCause() throws IOException {
    refuses("linked statically", gcc(CRASHES, "-static"));
    refuses("another sanitizer", gcc(CRASHES, "-fsanitize=address"));
    refuses(
        "a Go program",
        gcc(CRASHES + "\n__attribute__((section(\".go.buildinfo\"))) int mark = 1;"));
    refuses(
        "compiles code as it runs",
        Path.of(System.getProperty("java.home"), "bin/java"),
        "--version");
    Path program = gcc(CRASHES);
    byte[] elf = Files.readAllBytes(program);
    shell.run("chmod", "u+s", program).expect(0);
    refuses("setuid", program);
    shell.run("chmod", "u-s", program).expect(0);
    refuses("program", Files.write(program, Arrays.copyOf(elf, elf.length / 3)));
    int classField = 4;
    elf[classField] = 1;
    refuses("x86-64", Files.write(program, elf));
  }

  private void refuses(String cause, Object... command) {
    assertThat(Hunt.run(shell, "hunt", "--", command).expect(2).result().err())
        .contains(cause)
        .doesNotContain("\tat ");
  }
}

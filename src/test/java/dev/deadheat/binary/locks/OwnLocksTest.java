package dev.deadheat.binary.locks;

import static org.assertj.core.api.Assertions.assertThat;

import dev.deadheat.testing.Shell;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

/** Every kind of lock is found in every build, and nothing that merely looks like one. */
class OwnLocksTest {
  private static final List<String> LOCKS =
      List.of(
          "tas",
          "ttas",
          "helper",
          "bit",
          "ticket",
          "mcs",
          "clh",
          "futex",
          "reader",
          "writer",
          "visitor",
          "packed",
          "recursive",
          "account",
          "global");
  private static final List<String> PAIRS =
      LOCKS.stream().map(name -> name + "_lock/" + name + "_unlock").toList();
  private static final List<String> RETRIES =
      List.of(
          "retry_retain_if_alive", "retry_maximum", "retry_push", "retry_pop", "retry_set_flags");

  @TempDir Path folder;

  static Stream<String[]> builds() {
    return Stream.of("gcc", "clang")
        .flatMap(
            compiler ->
                Stream.of("-O0", "-O1", "-O2").map(level -> new String[] {compiler, level}));
  }

  @ParameterizedTest
  @MethodSource("builds")
  void pairedByTheirUsers(String compiler, String level) {
    Found found = Found.in(folder, compiler, "own_locks.c", level);
    assertThat(found.pairs(PAIRS)).containsExactlyInAnyOrderElementsOf(PAIRS);
    assertThat(Stream.of("futex_lock", "reader_lock", "ticket_lock", "mcs_lock").map(found::kindOf))
        .containsExactly(LockKind.TEST_AND_SET, LockKind.COUNTING, LockKind.TICKET, LockKind.QUEUE);
    assertThat(found.functionsHolding(found.locks.retryInstructions()))
        .containsAll(RETRIES)
        .noneMatch(name -> name.endsWith("_lock"));
  }

  @ParameterizedTest
  @MethodSource("builds")
  void pairedByShapeInALibraryThatNeverCallsThem(String compiler, String level) {
    Found found = Found.in(folder, compiler, "own_locks.c", level, "-DLIBRARY", "-shared", "-fPIC");
    assertThat(found.pairs(PAIRS)).containsExactlyInAnyOrderElementsOf(PAIRS);
  }

  @ParameterizedTest
  @MethodSource("builds")
  void inlinedLocksLeaveTheirAtomics(String compiler, String level) {
    Found found = Found.in(folder, compiler, "own_locks.c", level, "-DINLINED");
    assertThat(found.locks.pairs()).isEmpty();
    assertThat(found.functionsHolding(found.locks.acquiringInstructions()))
        .containsExactlyInAnyOrderElementsOf(
            LOCKS.stream().map(name -> name.equals("helper") ? "swap_if" : "use_" + name).toList());
  }

  @ParameterizedTest
  @CsvSource({"gcc, -O0", "gcc, -O2", "clang, -O0", "clang, -O2"})
  void callsOfHooksCountAsTheirAtomics(String compiler, String level) {
    Shell shell = Shell.in(folder).env("DEADHEAT_CC", compiler);
    shell
        .run(Shell.CC, "-w", level, Found.PROGRAMS.resolve("own_locks.c"), "-o", "named")
        .expect(0);
    Found found = new Found(folder.resolve("named"), folder.resolve("named"));
    assertThat(found.pairs(PAIRS)).containsExactlyInAnyOrderElementsOf(PAIRS);
  }

  @ParameterizedTest
  @CsvSource({"gcc, -fcf-protection", "clang, -fstack-protector-all"})
  void otherCodeStyles(String compiler, String flag) {
    assertThat(
            Found.in(folder, compiler, "own_locks.c", "-Os", "-fno-pie", "-no-pie", flag)
                .pairs(PAIRS))
        .containsExactlyInAnyOrderElementsOf(PAIRS);
  }

  @ParameterizedTest
  @CsvSource({"gcc, -O0", "gcc, -O2", "clang, -O2"})
  void withoutUnwindTables(String compiler, String level) {
    Found found =
        Found.in(folder, compiler, "own_locks.c", level, "-fno-asynchronous-unwind-tables");
    assertThat(found.pairs(PAIRS)).containsExactlyInAnyOrderElementsOf(PAIRS);
  }

  @ParameterizedTest
  @CsvSource({"g++, -O0", "clang++, -O0"})
  void namesDecideNothing(String compiler, String level) {
    List<String> pairs =
        Stream.of("Flag", "Swap", "Ticket")
            .map(name -> name + "::lock/" + name + "::unlock")
            .toList();
    Found stripped = Found.in(folder, compiler, "classes.cpp", level);
    Found named = new Found(folder.resolve("named"), folder.resolve("named"));
    assertThat(stripped.pairs(pairs)).containsExactlyInAnyOrderElementsOf(pairs);
    assertThat(named.locks).isEqualTo(stripped.locks);
  }
}

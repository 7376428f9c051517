package dev.deadheat.replay;

import static org.assertj.core.api.Assertions.assertThat;

import dev.deadheat.testing.Hunt;
import dev.deadheat.testing.Sample;
import dev.deadheat.testing.Shell;
import java.nio.file.Path;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** replay --native with --gdb and --core, with the real gdb. */
class NativeDebuggingTest {
  private static final Path SOURCE = Shell.HOME.resolve("examples/null_after_check.c");

  @TempDir static Path folder;
  private static Shell shell;
  private static Path schedule;

  @BeforeAll
  static void hunt() {
    shell = Shell.in(folder);
    Hunt hunt =
        Hunt.run(shell, "reproduce", new Sample(SOURCE).buildWith("gcc", shell, "-O0")).expect(66);
    schedule = hunt.schedule(hunt.findings().getFirst());
  }

  private static Shell.Result debug(String commands, Object... options) {
    return shell
        .env("DEADHEAT_GDB", "gdb -batch -nx -ex '" + commands.replace("; ", "' -ex '") + "'")
        .run(Shell.DEADHEAT, "replay", schedule, "--native", "--gdb", options);
  }

  @Test
  void landsOnTheFailingLineWithEveryThreadAlive() {
    assertThat(debug("bt; p $_siginfo.si_signo; thread apply 1 bt; continue").expect(66).out())
        .containsPattern("#0 .*commit .*null_after_check.c:11")
        .containsSubsequence("$1 = 11", " in main ", "terminated with signal SIGSEGV");
  }

  @Test
  void stopsBeforeAStepWithTheOldValue() {
    assertThat(
            debug("frame; p current_log; next; p current_log; continue; bt", "--step", 2)
                .expect(66)
                .out())
        .containsSubsequence(
            "Before step 2",
            "null_after_check.c:16",
            "<the_log>",
            "$2 = (struct log *) 0x0",
            "SIGSEGV",
            "null_after_check.c:11");
  }

  @Test
  void breakpointsAndPausesKeepTheOrder() {
    String commands =
        "break commit; break unmount; continue; shell sleep 1; continue; p (int) getpid() > 0;"
            + " continue";

    assertThat(debug(commands, "--step", 0).expect(66).out())
        .containsSubsequence("Breakpoint 1, commit", "Breakpoint 2, unmount", "$1 = 1", "SIGSEGV");
  }

  @Test
  void savesACoreFile() {
    shell.run(Shell.DEADHEAT, "replay", schedule, "--native", "--core", "my core").expect(66);

    assertThat(
            shell
                .run(
                    "gdb",
                    "-batch",
                    "-nx",
                    "-ex",
                    "bt",
                    "-ex",
                    "p current_log",
                    "-ex",
                    "thread apply all bt",
                    "program",
                    "my core")
                .expect(0)
                .out())
        .containsPattern("#0 .*commit .*null_after_check.c:11")
        .contains("$1 = (struct log *) 0x0", " in main ");
  }
}

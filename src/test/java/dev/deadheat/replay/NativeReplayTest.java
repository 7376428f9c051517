package dev.deadheat.replay;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.deadheat.testing.Hunt;
import dev.deadheat.testing.Sample;
import dev.deadheat.testing.Shell;
import dev.deadheat.testing.Snippets;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** replay --native, on programs that have nothing of Deadheat's in them. */
class NativeReplayTest {
  /** Runs a command with one ptrace request refused, or with -1 all of them. */
  private static final String REFUSER =
      """
      #include <errno.h>
      #include <linux/filter.h>
      #include <linux/seccomp.h>
      #include <stddef.h>
      #include <stdlib.h>
      #include <sys/prctl.h>
      #include <sys/syscall.h>
      #include <unistd.h>
      int main(int argc, char **argv) {
          int request = atoi(argv[1]);
          struct sock_filter rules[] = {
              BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
              BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_ptrace, 0, 3),
              BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, args[0])),
              BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, request, 0, request >= 0),
              BPF_STMT(BPF_RET | BPF_K, REFUSAL),
              BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)};
          struct sock_fprog filter = {sizeof rules / sizeof *rules, rules};
          if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) || prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter))
              return 99;
          return execv(argv[2], argv + 2);
      }
      """;

  private static final int POKEUSER = 6;

  @TempDir Path folder;
  private Shell shell;

  @BeforeEach
  void setUp() {
    shell = Shell.in(folder);
  }

  private Path stripped(String name) {
    Sample sample = Sample.named("fails/" + name);
    return sample.buildWith(sample.isCxx() ? "g++" : "gcc", shell, "-s");
  }

  private Path plain(String code) {
    shell.run("gcc", "-g", "-pthread", Snippets.source(shell, code), "-o", "program").expect(0);
    return folder.resolve("program");
  }

  private Path scheduleOf(Object... command) {
    Hunt hunt = Hunt.run(shell.warm(), "reproduce", "--", command).expect(66);
    return hunt.schedule(hunt.findings().getFirst());
  }

  private Shell.Result replay(Path schedule, Object... more) {
    return shell.run(Shell.DEADHEAT, "replay", schedule, "--native", more);
  }

  @ParameterizedTest
  @CsvSource({
    "late_iteration.c, got SIGSEGV",
    "many_writers.c, got SIGABRT",
    "double_free.c, frees a block of 64 bytes that is already free",
    "log_overflow.c, writes bytes 35 to 69 of a block of 64 bytes",
    "event_loop.c, reads bytes 8 to 15 of a freed block of 24 bytes",
  })
  void aStrippedProgramFails(String name, String account) {
    assertThat(replay(scheduleOf(stripped(name)), "--times", 5).expect(66).out())
        .contains(account)
        .endsWith("reproduced 5 of 5\n");
  }

  @Test
  void aDeadlockOfASourceBuildIsShownInTheReleaseBuildWithEachStack() {
    Sample sample = new Sample(Shell.HOME.resolve("examples/lock_order.cpp"));
    Path schedule = scheduleOf(sample.build(shell, "-O0"));
    shell.run("g++", "-O2", "-g", "-pthread", sample.source(), "-o", "release").expect(0);

    assertThat(replay(schedule, "--", "./release").expect(66).out())
        .containsSubsequence(
            "thread 0",
            "main  lock_order.cpp:23",
            "thread 1",
            "transfer  lock_order.cpp:14",
            "thread 2",
            "transfer  lock_order.cpp:14");
  }

  @Test
  void aReadThatTheOptimiserHasRemovedIsNamed() {
    Sample sample = new Sample(Shell.HOME.resolve("examples/null_after_check.c"));
    Path schedule = scheduleOf(sample.build(shell, "-O0"));
    shell.run("gcc", "-O2", "-g", "-pthread", sample.source(), "-o", "release").expect(0);

    assertThat(replay(schedule, "--", "./release").expect(2).err())
        .contains("no counterpart for the read of `current_log` in commit (null_after_check.c:11)");
  }

  @Test
  void anOrderInsideOneInstructionIsNoPass() {
    assertThat(replay(scheduleOf(stripped("bare_increment.c"))).expect(2).out())
        .contains("needs one instruction split in two");
  }

  @Test
  void aRaceInALibraryIsMetWithItsOrderOrWithout() throws IOException {
    shell.write("count.c", "int last; void note(int who) { last = who; }");
    shell.run("gcc", "-O2", "-s", "-shared", "-fPIC", "count.c", "-o", "libcount.so").expect(0);
    Snippets.source(
        shell, "void note(int); void f(void) { note(1); } int main(void) { both(f, f); }");
    shell
        .run(
            "gcc",
            "-pthread",
            "program.c",
            "-L.",
            "-lcount",
            "-Wl,-rpath," + folder,
            "-o",
            "program")
        .expect(0);
    Hunt hunt =
        Hunt.run(shell.warm(), "hunt", "--runs", 20, "--fail-on", "unsure", "./program").expect(66);
    Path schedule = hunt.schedule(hunt.findings().getFirst());
    ObjectNode saved = (ObjectNode) new ObjectMapper().readTree(schedule.toFile());
    assertThat(saved.required("order")).isNotEmpty();
    saved.putArray("order");

    for (Path each : List.of(schedule, shell.write("old.json", saved.toString()))) {
      assertThat(replay(each).expect(66).out()).contains("stood before the same memory", "note");
    }
  }

  @Test
  void itNeedsPtraceButNoDebugRegisters() {
    Path schedule = scheduleOf(stripped("three_switches.c"));
    buildRefuser("SECCOMP_RET_ERRNO|EPERM");
    Object[] replay = {Shell.DEADHEAT, "replay", schedule, "--native"};

    assertThat(shell.run(folder.resolve("refuse"), POKEUSER, replay).expect(66).out())
        .contains("freed block");
    assertThat(shell.run(folder.resolve("refuse"), -1, replay).expect(2).err())
        .contains("ptrace is forbidden", "SYS_PTRACE");
    shell.run("chmod", "u+s", "program").expect(0);
    assertThat(shell.run(replay).expect(2).err()).contains("setuid", "Replay a copy");
  }

  @Test
  void softwareBreakpointsTouchNoDebugRegister() {
    Object[] replay = {
      Shell.DEADHEAT, "replay", scheduleOf(stripped("three_switches.c")), "--native"
    };
    buildRefuser("SECCOMP_RET_KILL_PROCESS");

    Shell software = shell.env("DEADHEAT_BREAKPOINTS", "software");
    assertThat(software.run(folder.resolve("refuse"), POKEUSER, replay).expect(66).out())
        .contains("freed block");
    assertThat(shell.env("DEADHEAT_BREAKPOINTS", "soft").run(replay).expect(2).err())
        .contains("DEADHEAT_BREAKPOINTS", "hardware or software");
  }

  private void buildRefuser(String refusal) {
    shell
        .run("gcc", "-DREFUSAL=" + refusal, shell.write("refuse.c", REFUSER), "-o", "refuse")
        .expect(0);
  }

  @Test
  void wrappersForksAndExecsAreFollowed() {
    Path program =
        plain(
            Snippets.RACE
                + """
                #include <sys/wait.h>
                int main(int argc, char **argv) {
                    if (fork() == 0) _exit((use(), 0));
                    int status;
                    wait(&status);
                    if (status || system("echo helper")) return 1;
                    if (argc > 1) execl(argv[0], argv[0], NULL);
                    race();
                }
                """);
    Path schedule = scheduleOf(program);
    Path script = shell.write("start.sh", "./program again; echo cleaned up");

    assertThat(replay(schedule, "--", "sh", script).expect(66).out())
        .containsSubsequence("helper", "helper", "cleaned up", "got SIGSEGV");
  }

  @Test
  void aRunThatLeavesTheOrderSaysWhereAndEnds() {
    Path program =
        plain(
            Snippets.RACE
                + "int main(int argc, char **argv) { argc > 1 ? both(use, nothing) : race(); }");

    assertThat(replay(scheduleOf(program), "--", program, "alone").expect(0).out())
        .containsPattern("stood before step 3 .* waited for step 2 .*clear.* did not come")
        .endsWith("reproduced 0 of 1\n");
  }

  @Test
  void nothingOutlivesDeadheat() throws Exception {
    Path program =
        plain(
            Snippets.RACE
                + """
                int main(int argc, char **argv) {
                    if (argc == 1) return race(), 0;
                    if (fork() == 0) dprintf(1, "waiting\\n");
                    pause();
                }
                """);
    Process deadheat =
        new ProcessBuilder(
                Shell.DEADHEAT.toString(),
                "replay",
                scheduleOf(program).toString(),
                "--native",
                "--",
                program.toString(),
                "wait")
            .start();
    try {
      assertThat(deadheat.inputReader(UTF_8).readLine()).isEqualTo("waiting");
      List<ProcessHandle> processes = deadheat.descendants().toList();
      // The program, its child and the janitor.
      assertThat(processes).hasSize(3);
      deadheat.destroyForcibly().waitFor();
      for (ProcessHandle process : processes) {
        // Without an init that reaps, they stay as zombies.
        shell
            .run(
                "sh",
                "-c",
                "while grep -qs '^State:.[^ZX]' /proc/$0/status; do sleep 0.1; done",
                process.pid())
            .expect(0);
      }
    } finally {
      deadheat.destroyForcibly();
    }
  }
}

package dev.deadheat.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.deadheat.testing.Hunt;
import dev.deadheat.testing.Sample;
import dev.deadheat.testing.Shell;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Collectors;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

/** replay --gdb and --core, with the real gdb. */
class DebuggingTest {
  private static final Path EXAMPLES = Shell.HOME.resolve("examples");
  private static final Sample ENDINGS = Sample.named("debugged/endings.c");

  @TempDir static Path home;
  private static Path crash;
  private static Path patchedCrash;

  @TempDir Path directory;

  @BeforeAll
  static void hunt() throws IOException {
    Shell source = Shell.in(Files.createDirectory(home.resolve("source")));
    crash = schedule(source, ENDINGS.build(source), "crash");
    Shell patched = Shell.in(Files.createDirectory(home.resolve("patched")));
    patchedCrash = schedule(patched, ENDINGS.buildWith("gcc", patched), "crash");
  }

  static List<Path> crashes() {
    return List.of(crash, patchedCrash);
  }

  @ParameterizedTest
  @MethodSource("crashes")
  void landsOnTheFailingLine(Path schedule) throws IOException {
    String out = debug(schedule, List.of("bt", "p $_siginfo.si_signo", "thread apply 1 bt"));
    assertThat(out).containsPattern("#0 .*go_wrong .*endings.c:" + line("CRASH"));
    assertThat(out).containsPattern("#1 .* use ").contains("$1 = 11", " in main ");
  }

  @ParameterizedTest
  @MethodSource("crashes")
  void stopsBeforeAStepWithTheOldValue(Path schedule) throws IOException {
    List<String> commands =
        List.of("p is_open", "thread apply all bt", "next-step", "p is_open", "continue");
    assertThat(debug(schedule, commands, "--step", 2))
        .containsSubsequence(
            "Before step 2:",
            "endings.c:" + line("SHUT"),
            "$1 = 1",
            " in use ",
            "Before step 3:",
            "$2 = 0",
            "signal SIGSEGV",
            "endings.c:" + line("CRASH"));
  }

  /** The pause is longer than a thread may compute unseen, and than the run's time limit. */
  @Test
  void keepsTheOrderHoweverLongTheUserThinks() throws IOException {
    Path brief = directory.resolve("schedule.json");
    Files.writeString(
        brief, Files.readString(crash).replaceFirst("(timeLimitSeconds\" : )\\d+", "$11"));
    List<String> commands =
        List.of("break shut", "continue", "shell sleep 1.5", "p is_open", "continue");
    assertThat(debug(brief, commands, "--step", 0))
        .containsSubsequence("Breakpoint 3, shut", "$1 = 1", "signal SIGSEGV");
  }

  @ParameterizedTest
  @CsvSource({"abort, ABORT", "pipe, PIPE", "hang, HANG"})
  void stopsAtOtherEndings(String how, String mark) throws IOException {
    Path program = home.resolve("source/program");
    Path schedule = schedule(shell(), "--run-limit", "300ms", program, how);
    assertThat(debug(schedule, List.of("thread apply all bt")))
        .containsPattern("go_wrong .*endings.c:" + line(mark));
  }

  @Test
  void stopsAtAHeapFaultInPatchedCode() {
    Path program = new Sample(EXAMPLES.resolve("freed_while_used.cpp")).buildWith("g++", shell());
    String out = debug(schedule(shell(), program), List.of("bt"));
    assertThat(out).containsSubsequence("At the finding:", "freed_while_used.cpp:23");
    assertThat(out).doesNotContain("failure_report_heap", "Traceback");
  }

  @Test
  void showsEveryThreadOfADeadlock() {
    Path schedule =
        schedule(shell(), new Sample(EXAMPLES.resolve("lock_order.cpp")).build(shell()));
    String out = debug(schedule, List.of("thread apply all bt"));
    assertThat(out.lines().filter(line -> line.matches("#.* transfer\\b.*lock_order.cpp:14")))
        .hasSize(2);
    assertThat(out).contains("lock_order.cpp:23");
  }

  @Test
  void followsADaemonAndItsClient() {
    Path client = directory.resolve("client");
    shell().run("gcc", Sample.named("servers/client.c").source(), "-o", client).expect(0);
    Path server = Sample.named("servers/threaded.c").build(shell());
    Path schedule =
        schedule(shell(), "--client", "./client socket g d =", server, "fork", "socket");
    assertThat(debug(schedule, List.of("continue", "bt"), "--step", 1))
        .containsPattern("#0 .*answer .*store.h:");
  }

  @ParameterizedTest
  @MethodSource("crashes")
  void savesACoreFile(Path schedule) throws IOException {
    Path core = directory.resolve("it's a core");
    shell().run(Shell.DEADHEAT, "replay", schedule, "--core", core).expect(66);
    assertThat(Files.size(core)).isLessThan(300L << 20);
    Path program = schedule.resolve("../../../program").normalize();
    assertThat(
            shell()
                .run(
                    "gdb",
                    "-batch",
                    "-nx",
                    "-ex",
                    "bt",
                    "-ex",
                    "thread apply all bt",
                    program,
                    core)
                .out())
        .containsPattern("#0 .*go_wrong .*endings.c:" + line("CRASH"))
        .contains("SIGSEGV", " in main ");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "no-such-gdb | --gdb | Install gdb",
        "true | --gdb | did not attach",
        "gdb | --step 1 | Add --gdb",
        "gdb | --gdb --step 99 | --step must be from",
        "gdb | --gdb --times 2 | Leave out --times",
        "gdb | --core missing/core | cannot write the core file"
      })
  void refusesWhatCannotBeDone(String gdb, String options, String complaint) {
    Shell.Result result =
        shell()
            .env("DEADHEAT_GDB", gdb)
            .run(Shell.DEADHEAT, "replay", crash, options.split(" ", -1));
    assertThat(result.expect(2).err()).contains(complaint);
  }

  @Test
  void leavesNothingStoppedWhenItIsKilled() throws IOException, InterruptedException {
    ProcessBuilder builder =
        new ProcessBuilder(Shell.DEADHEAT.toString(), "replay", crash.toString(), "--gdb")
            .redirectErrorStream(true);
    builder.environment().put("TMPDIR", directory.toString());
    Process deadheat = builder.start();
    List<ProcessHandle> family;
    try {
      assertThat(
              deadheat.inputReader(UTF_8).lines().anyMatch(line -> line.contains("signal SIGSEGV")))
          .isTrue();
      family = deadheat.descendants().toList();
    } finally {
      // Through the handle, which leaves gdb's input open.
      deadheat.toHandle().destroyForcibly();
    }
    // The janitor, the fork server, the run and gdb.
    assertThat(family).hasSize(4);
    for (int tries = 0; tries < 3000 && family.stream().anyMatch(DebuggingTest::runs); tries++) {
      Thread.sleep(20);
    }
    assertThat(family).noneMatch(DebuggingTest::runs);
  }

  /** A zombie has no command. */
  private static boolean runs(ProcessHandle process) {
    return process.info().command().isPresent();
  }

  private String debug(Path schedule, List<String> commands, Object... options) {
    String gdb =
        commands.stream().collect(Collectors.joining("' -ex '", "gdb -batch -nx -ex '", "'"));
    Shell.Result result =
        shell().env("DEADHEAT_GDB", gdb).run(Shell.DEADHEAT, "replay", schedule, "--gdb", options);
    assertThat(result.expect(66).out()).endsWith("reproduced 1 of 1\n");
    return result.out() + result.err();
  }

  private static Path schedule(Shell shell, Object... words) {
    Hunt hunt = Hunt.run(shell.warm(), "reproduce", words).expect(66);
    return hunt.schedule(hunt.findings().getFirst());
  }

  private static int line(String mark) throws IOException {
    List<String> lines = Files.readAllLines(ENDINGS.source());
    return (int) lines.stream().takeWhile(line -> !line.endsWith("// " + mark)).count() + 1;
  }

  private Shell shell() {
    return Shell.in(directory);
  }
}

package dev.deadheat.hunt;

import static org.assertj.core.api.Assertions.assertThat;

import dev.deadheat.testing.Hunt;
import dev.deadheat.testing.Shell;
import dev.deadheat.testing.Snippets;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Programs that make a hunt hard must still get a true report. */
class UnrulyProgramsTest {
  @TempDir Path folder;
  private Shell shell;

  @BeforeEach
  void openShell() {
    shell = Shell.in(folder).warm();
  }

  private Hunt hunt(String code, Object... options) {
    return Hunt.run(shell, "hunt", options, Snippets.build(shell, code));
  }

  @Test
  void oneThreadIsNotCalledClean() {
    Hunt hunt = hunt("int main(void) {}", "--runs", 100).expect(2);
    assertThat(hunt.text()).contains("never started a second thread").doesNotContain("no race");
    assertThat(hunt.report().required("stop").asText()).isEqualTo("single-threaded");
  }

  @Test
  void dyingAtOnceNeedsNoParticularOrder() {
    Hunt hunt = hunt("int main(void) { return *(volatile int *)8; }").expect(66);
    assertThat(hunt.effects()).containsExactly("crash");
    assertThat(hunt.text()).contains("needs no particular order", "never started a second thread");
  }

  @Test
  void aStackOverflowIsACrash() {
    Hunt hunt =
        hunt("void dive(void) { dive(); }\nint main(void) { both(dive, nothing); }", "--runs", 1);
    assertThat(hunt.findings().getFirst().required("summary").asText())
        .startsWith("SIGSEGV in dive");
  }

  @Test
  void oneThatNeverEndsIsSaidToAndItsRacesAreProved() {
    Hunt hunt =
        hunt(
            "long n;\nvoid loop(void) { for (;;) n++; }\nint main(void) { both(loop, loop); }",
            "--runs",
            4,
            "--run-limit",
            "200ms");
    assertThat(hunt.effects()).containsExactly("none-seen");
    assertThat(hunt.text()).contains("No run reached the program's end");
  }

  @Test
  void aFloodOfOutputIsDropped() {
    Hunt hunt =
        hunt(
                """
                char block[1 << 20];
                void flood(void) { for (int i = 0; i < 150; i++) assert(write(1, block, sizeof block) > 0); }
                int main(void) { both(flood, flood); }
                """,
                "--runs",
                2)
            .expect(0);
    assertThat(hunt.stat("completeRuns")).isEqualTo(2);
    assertThat(hunt.result().out()).hasSizeLessThan(1000);
  }

  @Test
  void closingAllDescriptorsHidesNothing() {
    Hunt hunt =
        hunt(
            Snippets.RACE + "int main(void) { for (int i = 0; i < 1024; i++) close(i); race(); }",
            "--runs",
            20);
    assertThat(hunt.effects()).containsExactly("crash");
  }

  @Test
  void childrenThatOutliveARunAreEnded() {
    hunt(
            "int main(void) { both(nothing, nothing); if (!fork()) { setsid(); pause(); } }",
            "--runs",
            5)
        .expect(0);
    assertThat(processesOfProgram()).isEmpty();
  }

  @Test
  void tooManyThreadsAreRefused() {
    Hunt hunt =
        hunt("int main(void) { pthread_t t; for (;;) pthread_create(&t, NULL, call, pause); }")
            .expect(2);
    assertThat(hunt.result().err()).contains("4,096 threads");
  }

  @Test
  void ctrlCWritesWhatWasFoundAndLeavesNoProcess() {
    Path program =
        Snippets.build(
            shell,
            Snippets.RACE
                + """
                int main(void) {
                    int log = open("runs", O_CREAT | O_WRONLY | O_APPEND, 0600);
                    if (write(log, "x", 1) == 1 && lseek(log, 0, SEEK_END) > 300) { creat("ready", 0600); for (;;) {} }
                    race();
                }
                """);
    // With job control the hunt has a process group of its own, as on a terminal.
    String script =
        "set -m; \"$0\" hunt --out out --time 1h --run-limit 1h --strategy pairs \"$1\" &"
            + " until [ -e ready ]; do sleep 0.05; done; kill -INT -- -$!; wait $!";
    Hunt hunt =
        new Hunt(
                shell,
                shell.run(
                    "env", "--default-signal=INT", "bash", "-c", script, Shell.DEADHEAT, program),
                folder.resolve("out"))
            .expect(66);
    assertThat(hunt.effects()).containsExactly("crash");
    assertThat(hunt.text()).contains("interrupted", "null pointer read in use");
    assertThat(processesOfProgram()).isEmpty();
  }

  private List<ProcessHandle> processesOfProgram() {
    return ProcessHandle.allProcesses()
        .filter(process -> process.info().command().orElse("").startsWith(folder.toString()))
        .toList();
  }
}

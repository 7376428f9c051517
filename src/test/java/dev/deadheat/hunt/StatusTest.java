package dev.deadheat.hunt;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.deadheat.testing.Hunt;
import dev.deadheat.testing.Sample;
import dev.deadheat.testing.Shell;
import dev.deadheat.testing.Snippets;
import java.nio.file.Path;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Status 0 means tested and passed. */
class StatusTest {
  @TempDir Path folder;
  private Shell shell;

  @BeforeEach
  void openShell() {
    shell = Shell.in(folder).warm();
  }

  @Test
  void aProgramThatFailsInEveryOrderHasNotPassed() {
    Path program = Sample.named("verdicts/always_fails.c").build(shell);
    Hunt hunt = Hunt.run(shell, "hunt", "--runs", 20, program).expect(2);
    assertThat(hunt.text()).contains("Nothing was tested", "ends with status 1, not 0", "| FAILED");
    assertThat(hunt.report().at("/untested/cause").asText()).isEqualTo("unexpected-status");
    assertThat(hunt.out().resolve("junit.xml")).content().contains("<failure", "FAILED");
    shell.run(Shell.DEADHEAT, "report", hunt.out()).expect(2);

    Hunt.run(shell, "hunt", "--runs", 20, "--expect-status", 1, program).expect(0);
  }

  @Test
  void theExpectedStatusDecidesWhichOrderFails() {
    Path program =
        Snippets.build(
            shell,
            """
            _Atomic int last;
            void one(void) { last = 0; }
            void other(void) { last = 3; }
            int main(void) { both(one, other); return last; }
            """);
    Hunt hunt = Hunt.run(shell, "reproduce", "--expect-status", 3, program).expect(66);
    assertThat(hunt.findings().getFirst().required("summary").asText()).contains("status 0");
  }

  @Test
  void aProgramThatGivesUpBeforeItsFirstThreadShowsWhy() {
    Path program = Sample.named("verdicts/stops_before_threads.c").build(shell);
    assertThat(Hunt.run(shell, "hunt", program).expect(2).text())
        .contains("status 1 and never started a second thread", "| cannot open config");
  }

  @Test
  void aProgramThatNeverEndsNeedsARunLimit() {
    Path program = Snippets.build(shell, "int main(void) { both(nothing, nothing); pause(); }");
    Hunt hunt = Hunt.run(shell, "hunt", "--runs", 1, "--time", "2s", program).expect(2);
    assertThat(hunt.report().at("/untested/cause").asText()).isEqualTo("no-end");

    Hunt.run(shell, "hunt", "--runs", 1, "--run-limit", "1s", program).expect(0);
  }

  @Test
  void aHangAtTheEndOfTheBudgetIsNotPassedOver() {
    Path program =
        Snippets.build(
            shell,
            """
            _Atomic int left = 2;
            void finish(void) { left = left - 1; }
            int main(void) { both(finish, finish); while (left) {} }
            """);
    Hunt hunt = Hunt.run(shell, "hunt", "--time", "2s", program);
    // On a slow machine there may be no time to judge it.
    assertThat(hunt.effects() + hunt.report().at("/untested/cause").asText()).contains("hang");
    assertThat(hunt.result().status()).isEqualTo(hunt.findings().isEmpty() ? 2 : 66);
  }

  @Test
  void aSlowProgramsDeadlockIsFoundAndSavedThoughThereIsNoTimeToShrinkIt() {
    Path program = Sample.named("verdicts/slow_start_then_cycle.c").build(shell);
    Hunt hunt =
        Hunt.run(shell, "reproduce", "--time", "6s", "--run-limit", "1m", program).expect(66);
    assertThat(hunt.effects()).containsExactly("deadlock");
    // Twenty seeds for each of its two rates would take 40 runs alone.
    assertThat(hunt.stat("runs")).isLessThan(30);
    hunt.replay(hunt.findings().getFirst(), 1).expect(66);
  }

  @Test
  void aFailureOfPlainRunsAloneIsAFindingWithNoSchedule() {
    Path program =
        Snippets.build(
            shell,
            """
            #include <sys/random.h>
            int main(void) {
                both(nothing, nothing);
                long drawn, saved;
                assert(getrandom(&drawn, 8, 0) == 8);
                int file = open("drawn", O_RDWR | O_CREAT, 0600);
                if (read(file, &saved, 8) == 8) assert(drawn == saved);
                else assert(write(file, &drawn, 8) == 8);
            }
            """);
    Hunt hunt = Hunt.run(shell, "hunt", "--runs", 20, program).expect(66);
    assertThat(hunt.effects()).containsExactly("abort");
    JsonNode finding = hunt.findings().getFirst();
    assertThat(finding.required("plain").asBoolean()).isTrue();
    assertThat(finding.at("/order/failures")).isEqualTo(finding.at("/order/runs"));
    assertThat(hunt.text()).contains("It has no schedule", "drawn == saved");
    assertThat(hunt.replay(finding, 2).expect(66).out()).endsWith("reproduced 2 of 2\n");
    assertThat(shell.run(Shell.DEADHEAT, "report", hunt.out()).expect(66).out())
        .contains("It has no schedule");
  }

  @Test
  void aLimitOnTheAddressSpaceIsRefusedWithItsRemedy() {
    Path program = Snippets.build(shell, "int main(void) { both(nothing, nothing); }");
    Shell.Result result =
        shell.run(
            "sh", "-c", "ulimit -v 4000000; exec \"$0\" hunt \"$1\"", Shell.DEADHEAT, program);
    assertThat(result.expect(2).err()).contains("ulimit -v unlimited");
  }
}

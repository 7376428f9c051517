package dev.deadheat.runner.process;

import static dev.deadheat.testing.Targets.UNRECORDED;
import static org.assertj.core.api.Assertions.assertThat;

import dev.deadheat.model.plan.Plan;
import dev.deadheat.model.plan.Policy;
import dev.deadheat.model.plan.Site;
import dev.deadheat.model.run.Outcome;
import dev.deadheat.model.run.Recording;
import dev.deadheat.model.run.Step;
import dev.deadheat.model.run.TraceSink;
import dev.deadheat.testing.Sample;
import dev.deadheat.testing.Shell;
import dev.deadheat.testing.Targets;
import dev.deadheat.testing.Toolchain;
import dev.deadheat.testing.Verdicts;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Runs without the hooks at busy sites. */
class HookElisionTest {
  private static final Sample SAMPLE = Sample.named("long/busy_then_split.c");
  private static final Plan PLAN = Plan.of(Policy.nonPreemptive(1));

  @TempDir Path folder;

  @ParameterizedTest
  @CsvSource({"true, -fplt", "true, -fno-plt", "false, -s"})
  void aRunWithElidedHooksDoesTheSameInFewSteps(boolean hasHooks, String flag) {
    Path program = SAMPLE.buildWith(hasHooks ? Shell.CC : "gcc", Toolchain.GCC.in(folder), flag);
    Set<Site> busy = new HashSet<>();
    TraceSink sink =
        new TraceSink() {
          @Override
          public void step(Step step) {}

          @Override
          public void busy(Site site, boolean isSpinning) {
            busy.add(site);
          }
        };

    try (ProcessTarget target = Targets.of(program)) {
      Outcome whole = target.run(PLAN, UNRECORDED.withRecording(Recording.distinct(16)), sink);
      Outcome elided =
          target.run(
              PLAN, UNRECORDED.withRecording(Recording.NOTHING.eliding(busy)), TraceSink.NONE);
      Outcome next = target.run(PLAN, UNRECORDED, TraceSink.NONE);

      assertThat(whole.tally().steps()).isGreaterThan(2_000_000);
      assertThat(elided.tally().steps()).isLessThan(1000);
      assertThat(elided.output().digest()).isPresent().isEqualTo(whole.output().digest());
      assertThat(next.tally().steps()).isEqualTo(whole.tally().steps());
    }
  }

  @Test
  void whatARunWithElidedHooksFindsIsExplainedAndReplays() {
    Shell shell = Toolchain.GCC.in(folder).warm();
    Verdicts.check(SAMPLE, shell, SAMPLE.build(shell));
  }
}

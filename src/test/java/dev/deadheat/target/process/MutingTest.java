package dev.deadheat.target.process;

import static org.assertj.core.api.Assertions.assertThat;

import dev.deadheat.model.Conditions;
import dev.deadheat.model.Launch;
import dev.deadheat.model.Outcome;
import dev.deadheat.model.Plan;
import dev.deadheat.model.Policy;
import dev.deadheat.model.Recording;
import dev.deadheat.model.Site;
import dev.deadheat.model.Step;
import dev.deadheat.model.TraceSink;
import dev.deadheat.model.World;
import dev.deadheat.testing.Sample;
import dev.deadheat.testing.Shell;
import dev.deadheat.testing.Toolchain;
import dev.deadheat.testing.Verdicts;
import java.io.OutputStream;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Runs without the hooks at busy sites. */
class MutingTest {
  private static final Sample SAMPLE = Sample.named("long/busy_then_split.c");
  private static final Plan PLAN = Plan.of(Policy.calm(1));
  private static final Conditions PLAIN =
      new Conditions(
          Duration.ofMinutes(1), Duration.ofSeconds(5), 1 << 20, Set.of(), Recording.NOTHING, null);

  @TempDir Path folder;

  @ParameterizedTest
  @CsvSource({"true, -fplt", "true, -fno-plt", "false, -s"})
  void aMutedRunDoesTheSameInFewSteps(boolean hasHooks, String flag) {
    Path program = SAMPLE.buildWith(hasHooks ? Shell.CC : "gcc", Toolchain.GCC.in(folder), flag);
    Launch launch =
        new Launch(List.of(program.toString()), folder, null, null, null, List.of(), false, false);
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
    OutputStream nowhere = OutputStream.nullOutputStream();

    try (ProcessTarget target =
        new ProcessTarget(launch, new World(0, 0, 0, 4), nowhere, nowhere, () -> false)) {
      Outcome whole = target.run(PLAN, PLAIN.withRecording(Recording.distinct(16)), sink);
      Outcome muted =
          target.run(PLAN, PLAIN.withRecording(Recording.NOTHING.muting(busy)), TraceSink.NONE);
      Outcome next = target.run(PLAN, PLAIN, TraceSink.NONE);

      assertThat(whole.tally().steps()).isGreaterThan(10_000_000);
      assertThat(muted.tally().steps()).isLessThan(1000);
      assertThat(muted.output().digest()).isPresent().isEqualTo(whole.output().digest());
      assertThat(next.tally().steps()).isEqualTo(whole.tally().steps());
    }
  }

  @Test
  void whatAScoutComesUponIsExplainedAndReplays() {
    Shell shell = Toolchain.GCC.in(folder).warm();
    Verdicts.check(SAMPLE, shell, SAMPLE.build(shell));
  }
}

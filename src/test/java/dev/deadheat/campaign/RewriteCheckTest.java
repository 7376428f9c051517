package dev.deadheat.campaign;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.deadheat.diagnosis.RunExecutor;
import dev.deadheat.model.plan.Plan;
import dev.deadheat.model.run.LoadedModule;
import dev.deadheat.model.run.Outcome;
import dev.deadheat.model.run.Recording;
import dev.deadheat.model.run.RewritingFault;
import dev.deadheat.model.run.RunOptions;
import dev.deadheat.model.run.TraceSink;
import dev.deadheat.runner.Target;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.SplittableRandom;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Bad luck is too rare to wait for with real programs, so runs here end by the throw of dice. */
class RewriteCheckTest {
  private static final Duration LIMIT = Duration.ofHours(1);
  private static final int FAILED = 3;

  private record Dice(SplittableRandom random, double plainPasses, double rewrittenPasses)
      implements Target {
    @Override
    public Outcome run(Plan plan, RunOptions runOptions, TraceSink sink) {
      return exit(random.nextDouble() < rewrittenPasses ? 0 : FAILED);
    }

    @Override
    public Outcome runUntouched(Duration limit) {
      return exit(random.nextDouble() < plainPasses ? 0 : FAILED);
    }

    @Override
    public int trialRuns() {
      return 0;
    }

    @Override
    public List<LoadedModule> modules() {
      return List.of();
    }

    @Override
    public List<String> blindSpots() {
      return List.of();
    }

    @Override
    public void close() {}
  }

  private static Outcome exit(int status) {
    return new Outcome(
        Outcome.Ending.EXITED,
        status,
        null,
        List.of(),
        List.of(),
        new Outcome.Tally(
            2,
            0,
            0,
            0,
            Duration.ZERO,
            0,
            0,
            0,
            false,
            Duration.ZERO,
            0,
            Duration.ZERO,
            Duration.ZERO,
            0),
        new Outcome.Output(OptionalLong.of(0), "", ""));
  }

  private static Optional<String> checkAfterFailure(Dice dice) {
    RunOptions runOptions = new RunOptions(LIMIT, LIMIT, 0, Set.of(), Recording.NOTHING, null);
    return RewriteCheck.run(new RunExecutor(dice, runOptions, 0, () -> {}), exit(FAILED), LIMIT);
  }

  @ParameterizedTest
  @CsvSource({"0.25, 0.25", "0.5, 0.5", "1, 0.15", "0.7, 0"})
  void aRaceIsNotTakenForAFault(double plainPasses, double rewrittenPasses) {
    Dice dice = new Dice(new SplittableRandom(1), plainPasses, rewrittenPasses);
    for (int hunt = 0; hunt < 2000; hunt++) {
      assertThat(checkAfterFailure(dice)).isEmpty();
    }
  }

  @Test
  void aDifferenceThatLastsIsAFault() {
    assertThatThrownBy(() -> checkAfterFailure(new Dice(new SplittableRandom(1), 1, 0)))
        .isInstanceOf(RewritingFault.class)
        .hasMessageContaining("plain runs end with status 0, and rewritten ones with 3");
  }
}

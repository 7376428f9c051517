package dev.deadheat.campaign;

import dev.deadheat.model.plan.Pace;
import dev.deadheat.model.run.Outcome;
import dev.deadheat.model.run.Recording;
import dev.deadheat.model.run.RunOptions;
import java.time.Duration;
import java.util.Objects;
import java.util.Set;

/** Fits the limits of runs to the program, once its first run has shown how long it takes. */
final class RunLimits {
  private static final Duration FIRST_RUN = Duration.ofSeconds(30);
  private static final Duration SHORTEST = Duration.ofSeconds(2);
  private static final int TIMES_THE_USUAL = 20;
  private static final long LEAST_HOLD_WORK = 2_000_000;
  private static final Duration LEAST_PATIENCE = Duration.ofSeconds(5);

  private RunLimits() {}

  /** A program that never ends must leave time to prove what its first run showed. */
  static RunOptions first(Settings settings) {
    Duration time = settings.time();
    Duration limit =
        Objects.requireNonNullElse(
            settings.runLimit(),
            time == null ? FIRST_RUN : time.dividedBy(settings.isFirstLook() ? 1 : 2));
    return new RunOptions(
        limit,
        Objects.requireNonNullElse(settings.patience(), LEAST_PATIENCE),
        LEAST_HOLD_WORK,
        Set.of(),
        Recording.NOTHING,
        null);
  }

  /** A plain run sits out the sleeps that other runs skip. */
  static Duration ofPlainRun(RunOptions fitted) {
    return fitted.timeLimit().plusSeconds(3);
  }

  /** A sleep, like a hold, may be cut short once the others have done far more than usual. */
  static RunOptions after(Outcome first, Settings settings, RunOptions before) {
    Outcome.Tally tally = first.tally();
    boolean ended = first.ending() != Outcome.Ending.TIMED_OUT;
    Duration fitted =
        ended ? SHORTEST.plus(tally.elapsed().multipliedBy(TIMES_THE_USUAL)) : SHORTEST;
    RunOptions runOptions =
        before
            .withTimeLimit(Objects.requireNonNullElse(settings.runLimit(), fitted))
            .withHoldWork(holdWork(first))
            .withRecording(Recording.NOTHING)
            .guarding(Set.of());
    return patientFor(
        first,
        settings,
        ended && !tally.skippedAhead()
            ? runOptions.withPace(Pace.skippingAfter(holdWork(first)))
            : runOptions);
  }

  static long holdWork(Outcome usual) {
    return LEAST_HOLD_WORK
        + (usual.ending() == Outcome.Ending.TIMED_OUT ? 0 : 3 * usual.tally().work());
  }

  /** Lets a hold outlast the sleeps of this run, if it shows sleeps that holds did not cause. */
  static RunOptions patientFor(Outcome outcome, Settings settings, RunOptions before) {
    Outcome.Tally tally = outcome.tally();
    if (settings.patience() != null
        || outcome.ending() == Outcome.Ending.TIMED_OUT
        || !tally.stalled().isZero()) {
      return before;
    }
    Duration needed = LEAST_PATIENCE.plusSeconds(tally.clock().toSeconds());
    return needed.compareTo(before.patience()) > 0 ? before.withPatience(needed) : before;
  }
}

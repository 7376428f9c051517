package dev.deadheat.diagnosis.triage;

import dev.deadheat.diagnosis.DiagnosisContext;
import dev.deadheat.diagnosis.FailingRun;
import dev.deadheat.model.Durations;
import dev.deadheat.model.finding.Effect;
import dev.deadheat.model.plan.Chain;
import dev.deadheat.model.plan.Pace;
import dev.deadheat.model.run.Outcome;
import dev.deadheat.model.run.RunOptions;
import java.time.Duration;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Tells a failure that an order causes from one that only a thread's lateness causes. */
final class StallCheck {
  /** {@code stall} is null unless it is a timing assumption. */
  record Verdict(FailingRun run, @Nullable Duration stall) {}

  /** Busy machines delay a thread this long every day. */
  private static final Duration EVERYDAY_STALL = Duration.ofMillis(50);

  private static final int MOST_HALVINGS = 12;

  private StallCheck() {}

  /** Whether it is a finding with no further run. A wake-up that is lost is lost at any pace. */
  static boolean surelyCounts(FailingRun run) {
    return !run.outcome().tally().skippedTime()
        || run.symptom().countsAtAnyPace()
        || (run.symptom().effect() == Effect.HANG && run.plan().landsSignal());
  }

  static boolean mayCount(FailingRun run) {
    return run.outcome().tally().stalled().compareTo(EVERYDAY_STALL) <= 0;
  }

  static Verdict judge(DiagnosisContext context, FailingRun run) {
    if (surelyCounts(run)) {
      return new Verdict(run, null);
    }
    Optional<FailingRun> timely = withoutLongStall(context, run);
    if (timely.isPresent() && needsNoSkip(context, timely.get())) {
      return new Verdict(timely.get(), null);
    }
    // A witness of the opposite order stalls just as long, so only the race's order differs.
    for (Chain race : run.racesOrdered()) {
      Outcome swapped = context.executor().run(run.planWithSwapped(race), run.runOptions());
      if (swapped.hasWitness(race.sites())
          && !context.symptoms().shows(swapped, run.symptom())
          && (stallsAsLong(swapped, run.outcome()) || needsNoTimeout(context, run))) {
        return new Verdict(run, null);
      }
    }
    FailingRun least = timely.orElseGet(() -> leastStalled(context, run));
    Outcome.Tally tally = least.outcome().tally();
    return new Verdict(least, tally.stalled().plus(tally.skipped()));
  }

  private static boolean stallsAsLong(Outcome one, Outcome other) {
    return one.tally().stalled().multipliedBy(10).compareTo(other.tally().stalled().multipliedBy(9))
        >= 0;
  }

  private static boolean needsNoTimeout(DiagnosisContext context, FailingRun run) {
    RunOptions runOptions = run.runOptions();
    return context
        .repeat(
            run.plan(), runOptions.withPace(runOptions.pace().extendingTimeouts()), run.symptom())
        .isPresent();
  }

  /** The failure with no stall, or with an everyday one that expires no timeout. */
  private static Optional<FailingRun> withoutLongStall(DiagnosisContext context, FailingRun run) {
    if (run.outcome().tally().stalled().isZero()) {
      return Optional.of(run);
    }
    RunOptions runOptions = run.runOptions();
    RunOptions everyday =
        runOptions
            .withPatience(Durations.min(EVERYDAY_STALL, runOptions.patience()))
            .withPace(runOptions.pace().extendingTimeouts());
    return withPatience(context, run, Duration.ZERO)
        .or(() -> context.repeat(run.plan(), everyday, run.symptom()));
  }

  /** A run that then reaches its limit had threads that stay busy until the sleeper wakes. */
  private static boolean needsNoSkip(DiagnosisContext context, FailingRun run) {
    if (!run.outcome().tally().skippedAhead()) {
      return true;
    }
    RunOptions runOptions = run.runOptions();
    Pace pace = new Pace(Pace.NEVER_SKIPPING.skipAfterWork(), runOptions.pace().extendsTimeouts());
    Outcome unskipped = context.executor().run(run.plan(), runOptions.withPace(pace));
    return unskipped.ending() == Outcome.Ending.TIMED_OUT
        || context.symptoms().shows(unskipped, run.symptom());
  }

  private static FailingRun leastStalled(DiagnosisContext context, FailingRun run) {
    FailingRun least = run;
    Duration harmless = Duration.ZERO;
    int halvings = run.symptom().effect() == Effect.HANG ? 2 : MOST_HALVINGS;
    for (int i = 0; i < halvings; i++) {
      Duration patience = harmless.plus(least.outcome().tally().stalled()).dividedBy(2);
      Optional<FailingRun> failed = withPatience(context, run, patience);
      if (failed.isPresent()) {
        least = failed.get();
      } else {
        harmless = patience;
      }
    }
    return least;
  }

  private static Optional<FailingRun> withPatience(
      DiagnosisContext context, FailingRun run, Duration patience) {
    return context.repeat(run.plan(), run.runOptions().withPatience(patience), run.symptom());
  }
}

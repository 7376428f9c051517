package dev.deadheat.diagnosis;

import dev.deadheat.model.Chain;
import dev.deadheat.model.Conditions;
import dev.deadheat.model.Effect;
import dev.deadheat.model.Outcome;
import dev.deadheat.model.Pace;
import dev.deadheat.model.TraceSink;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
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

  /** Whether it is a finding with no further run. */
  static boolean surelyCounts(FailingRun run) {
    return !run.outcome().tally().skippedTime() || run.symptom().countsAtAnyPace();
  }

  static boolean mayCount(FailingRun run) {
    return run.outcome().tally().stalled().compareTo(EVERYDAY_STALL) <= 0;
  }

  static Verdict judge(Laboratory lab, FailingRun run) {
    if (surelyCounts(run)) {
      return new Verdict(run, null);
    }
    Optional<FailingRun> timely = withoutLongStall(lab, run);
    if (timely.isPresent() && needsNoHurry(lab, timely.get())) {
      return new Verdict(timely.get(), null);
    }
    // A meeting the other way round stalls just as long, so only the race's order differs.
    for (Chain race : run.racesOrdered()) {
      Outcome swapped =
          lab.bench().run(run.planWithSwapped(race), run.conditions(), TraceSink.NONE);
      if (swapped.met(race.sites())
          && !lab.symptoms().shows(swapped, run.symptom())
          && (stallsAsLong(swapped, run.outcome()) || needsNoTimeout(lab, run))) {
        return new Verdict(run, null);
      }
    }
    FailingRun least = timely.orElseGet(() -> leastStalled(lab, run));
    Outcome.Tally tally = least.outcome().tally();
    return new Verdict(least, tally.stalled().plus(tally.hurried()));
  }

  private static boolean stallsAsLong(Outcome one, Outcome other) {
    return one.tally().stalled().multipliedBy(10).compareTo(other.tally().stalled().multipliedBy(9))
        >= 0;
  }

  private static boolean needsNoTimeout(Laboratory lab, FailingRun run) {
    Conditions conditions = run.conditions();
    return lab.repeat(
            run.plan(), conditions.withPace(conditions.pace().extendingTimeouts()), run.symptom())
        .isPresent();
  }

  /** The failure with no stall, or with an everyday one that expires no timeout. */
  private static Optional<FailingRun> withoutLongStall(Laboratory lab, FailingRun run) {
    if (run.outcome().tally().stalled().isZero()) {
      return Optional.of(run);
    }
    Conditions conditions = run.conditions();
    Conditions everyday =
        conditions
            .withPatience(Collections.min(List.of(EVERYDAY_STALL, conditions.patience())))
            .withPace(conditions.pace().extendingTimeouts());
    return withPatience(lab, run, Duration.ZERO)
        .or(() -> lab.repeat(run.plan(), everyday, run.symptom()));
  }

  /** A run that then reaches its limit had threads that stay busy until the sleeper wakes. */
  private static boolean needsNoHurry(Laboratory lab, FailingRun run) {
    if (!run.outcome().tally().wasHurried()) {
      return true;
    }
    Conditions conditions = run.conditions();
    Pace pace = new Pace(Pace.UNHURRIED.hurryWork(), conditions.pace().extendsTimeouts());
    Outcome unhurried = lab.bench().run(run.plan(), conditions.withPace(pace), TraceSink.NONE);
    return unhurried.ending() == Outcome.Ending.TIMED_OUT
        || lab.symptoms().shows(unhurried, run.symptom());
  }

  private static FailingRun leastStalled(Laboratory lab, FailingRun run) {
    FailingRun least = run;
    Duration harmless = Duration.ZERO;
    int halvings = run.symptom().effect() == Effect.HANG ? 2 : MOST_HALVINGS;
    for (int i = 0; i < halvings; i++) {
      Duration patience = harmless.plus(least.outcome().tally().stalled()).dividedBy(2);
      Optional<FailingRun> failed = withPatience(lab, run, patience);
      if (failed.isPresent()) {
        least = failed.get();
      } else {
        harmless = patience;
      }
    }
    return least;
  }

  private static Optional<FailingRun> withPatience(
      Laboratory lab, FailingRun run, Duration patience) {
    return lab.repeat(run.plan(), run.conditions().withPatience(patience), run.symptom());
  }
}

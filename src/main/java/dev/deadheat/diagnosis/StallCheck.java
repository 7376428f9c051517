package dev.deadheat.diagnosis;

import dev.deadheat.model.Chain;
import dev.deadheat.model.Effect;
import dev.deadheat.model.Outcome;
import dev.deadheat.model.TraceSink;
import java.time.Duration;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Tells a failure that an order causes from one that only a thread's lateness causes. */
final class StallCheck {
  /** {@code stall} is null unless it is a timing assumption. */
  record Verdict(FailingRun run, @Nullable Duration stall) {}

  private static final int MOST_HALVINGS = 12;

  private StallCheck() {}

  static Verdict judge(Laboratory lab, FailingRun run) {
    if (run.outcome().tally().stalled().isZero()) {
      return new Verdict(run, null);
    }
    Optional<FailingRun> unstalled = withPatience(lab, run, Duration.ZERO);
    if (unstalled.isPresent()) {
      return new Verdict(unstalled.get(), null);
    }
    // A return ends a frame as a free ends a block, and races with a late access as that does.
    if (run.symptom().effect() == Effect.USE_AFTER_RETURN) {
      return new Verdict(run, null);
    }
    // A meeting the other way round stalls just as long, so only the race's order differs.
    for (Chain race : run.racesOrdered()) {
      Outcome swapped =
          lab.bench().run(run.planWithSwapped(race), run.conditions(), TraceSink.NONE);
      if (swapped.met(race.sites()) && !lab.symptoms().shows(swapped, run.symptom())) {
        return new Verdict(run, null);
      }
    }
    FailingRun least = leastStalled(lab, run);
    return new Verdict(least, least.outcome().tally().stalled());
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

package dev.deadheat.diagnosis;

import dev.deadheat.model.Conditions;
import dev.deadheat.model.Outcome;
import dev.deadheat.model.Pace;
import dev.deadheat.model.Plan;
import dev.deadheat.model.Switch;
import dev.deadheat.model.TraceSink;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Tells a run that cannot end from one that its plan or its sleeps made slow. */
final class HangCheck {
  /** Each check costs several times the limit of a run. */
  private static final int MOST_DOUBTS = 3;

  private static final int TIMES_THE_USUAL_STEPS = 10;
  private static final Duration SHORTEST_TRIAL = Duration.ofMillis(50);

  private final Laboratory lab;
  private int doubts;
  private @Nullable Outcome unjudged;

  HangCheck(Laboratory lab) {
    this.lab = lab;
  }

  /** Gives the run with a limit that is short enough to shrink it by. */
  Optional<FailingRun> confirm(FailingRun run, Sighting ordinary) {
    if (doubts >= MOST_DOUBTS) {
      return Optional.empty();
    }
    unjudged = run.outcome();
    // Measured afresh, because the first run was slowed by its recording.
    Duration usual = lab.bench().run(ordinary.plan()).tally().elapsed();
    Duration limit = longest(run.conditions().timeLimit().multipliedBy(3), usual.multipliedBy(30));
    // With little time, a shorter continuation must do. Playing the switches takes as long as the
    // run did.
    Duration least =
        run.outcome()
            .tally()
            .elapsed()
            .plus(longest(Duration.ofSeconds(1), usual.multipliedBy(20)));
    Duration left = lab.bench().timeLeft();
    if (left.compareTo(limit) < 0 && left.compareTo(least) < 0) {
      return Optional.empty();
    }
    Conditions longer = run.conditions().withTimeLimit(Collections.min(List.of(limit, left)));
    Outcome continued = continueFairly(run, longer.withPace(Pace.SLEEPLESS));
    if (!hangs(continued, run) && !endsLike(continued, ordinary.outcome())) {
      // Skipping the sleeps may have set off a watchdog.
      continued = continueFairly(run, longer);
    }
    unjudged = null;
    if (!hangs(continued, run) || isConvoy(run.outcome(), continued, ordinary.outcome())) {
      doubts++;
      return Optional.empty();
    }
    Conditions brief = longer.withTimeLimit(longest(SHORTEST_TRIAL, usual.multipliedBy(10)));
    return Optional.of(new FailingRun(run.plan(), brief, run.outcome(), run.symptom()));
  }

  /** The last run that it had no time to judge. */
  Optional<Outcome> unjudged() {
    return Optional.ofNullable(unjudged);
  }

  /** Plays the run's switches, and then lets the threads take turns with no holds. */
  private Outcome continueFairly(FailingRun run, Conditions conditions) {
    Plan plan = lab.bench().repeatsRuns() ? Plan.playing(run.outcome().switches()) : run.plan();
    return lab.bench().run(plan, conditions, TraceSink.NONE);
  }

  /**
   * Threads that hand a lock with no hook to each other need an interrupt each time. Such a run is
   * merely slow while it still takes steps, and has not taken far more than a whole run does.
   */
  private static boolean isConvoy(Outcome first, Outcome continued, Outcome ordinary) {
    long steps = continued.tally().steps();
    long interrupts = continued.switches().stream().filter(Switch::isInterrupt).count();
    return 2 * interrupts > continued.switches().size()
        && steps > first.tally().steps()
        && steps < TIMES_THE_USUAL_STEPS * ordinary.tally().steps();
  }

  private boolean hangs(Outcome outcome, FailingRun run) {
    return lab.symptoms().shows(outcome, run.symptom());
  }

  private static boolean endsLike(Outcome outcome, Outcome ordinary) {
    return outcome.ending() == ordinary.ending() && outcome.status() == ordinary.status();
  }

  private static Duration longest(Duration a, Duration b) {
    return Collections.max(List.of(a, b));
  }
}

package dev.deadheat.diagnosis;

import dev.deadheat.model.Conditions;
import dev.deadheat.model.Outcome;
import dev.deadheat.model.Pace;
import dev.deadheat.model.Plan;
import dev.deadheat.model.TraceSink;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Optional;

/** Tells a run that cannot end from one that its plan or its sleeps made slow. */
final class HangCheck {
  /** Each check costs several times the limit of a run. */
  private static final int MOST_DOUBTS = 3;

  private static final Duration SHORTEST_TRIAL = Duration.ofMillis(50);

  private final Laboratory lab;
  private int doubts;

  HangCheck(Laboratory lab) {
    this.lab = lab;
  }

  /** Gives the run with a limit that is short enough to shrink it by. */
  Optional<FailingRun> confirm(FailingRun run, Sighting ordinary) {
    if (doubts >= MOST_DOUBTS) {
      return Optional.empty();
    }
    // Measured afresh, because the first run was slowed by its recording.
    Duration usual = lab.bench().run(ordinary.plan()).tally().elapsed();
    Conditions longer =
        run.conditions()
            .withTimeLimit(
                longest(run.conditions().timeLimit().multipliedBy(3), usual.multipliedBy(30)));
    Outcome continued = continueFairly(run, longer.withPace(Pace.SLEEPLESS));
    if (!hangs(continued, run) && !endsLike(continued, ordinary.outcome())) {
      // Skipping the sleeps may have set off a watchdog.
      continued = continueFairly(run, longer);
    }
    if (!hangs(continued, run)) {
      doubts++;
      return Optional.empty();
    }
    Conditions brief = longer.withTimeLimit(longest(SHORTEST_TRIAL, usual.multipliedBy(10)));
    return Optional.of(new FailingRun(run.plan(), brief, run.outcome(), run.symptom()));
  }

  /** Plays the run's switches, and then lets the threads take turns with no holds. */
  private Outcome continueFairly(FailingRun run, Conditions conditions) {
    Plan plan = lab.bench().repeatsRuns() ? Plan.playing(run.outcome().switches()) : run.plan();
    return lab.bench().run(plan, conditions, TraceSink.NONE);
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

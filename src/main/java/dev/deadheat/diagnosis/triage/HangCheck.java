package dev.deadheat.diagnosis.triage;

import dev.deadheat.diagnosis.DiagnosisContext;
import dev.deadheat.diagnosis.FailingRun;
import dev.deadheat.diagnosis.RunRecord;
import dev.deadheat.model.Durations;
import dev.deadheat.model.plan.Pace;
import dev.deadheat.model.plan.Plan;
import dev.deadheat.model.plan.Switch;
import dev.deadheat.model.run.Outcome;
import dev.deadheat.model.run.RunOptions;
import java.time.Duration;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Tells a run that cannot end from one that its plan or its sleeps made slow. */
final class HangCheck {
  /** Each check costs several times the limit of a run. */
  private static final int MOST_DOUBTS = 3;

  private static final int TIMES_THE_USUAL_STEPS = 10;
  private static final Duration SHORTEST_TRIAL = Duration.ofMillis(50);

  private final DiagnosisContext context;
  private int doubts;
  private @Nullable Outcome unjudged;

  HangCheck(DiagnosisContext context) {
    this.context = context;
  }

  /** Gives the run with a limit that is short enough to shrink it by. */
  Optional<FailingRun> confirm(FailingRun run, RunRecord ordinary) {
    if (doubts >= MOST_DOUBTS) {
      return Optional.empty();
    }
    unjudged = run.outcome();
    // Measured afresh, because the first run was slowed by its recording.
    Duration usual = context.executor().run(ordinary.plan()).tally().elapsed();
    Duration limit =
        Durations.max(run.runOptions().timeLimit().multipliedBy(3), usual.multipliedBy(30));
    // With little time, a shorter continuation must do. Playing the switches takes as long as the
    // run did.
    Duration least =
        run.outcome()
            .tally()
            .elapsed()
            .plus(Durations.max(Duration.ofSeconds(1), usual.multipliedBy(20)));
    Duration left = context.executor().timeLeft();
    if (left.compareTo(limit) < 0 && left.compareTo(least) < 0) {
      return Optional.empty();
    }
    RunOptions longer = run.runOptions().withTimeLimit(Durations.min(limit, left));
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
    RunOptions brief = longer.withTimeLimit(Durations.max(SHORTEST_TRIAL, usual.multipliedBy(10)));
    return Optional.of(new FailingRun(run.plan(), brief, run.outcome(), run.symptom()));
  }

  /** The last run that it had no time to judge. */
  Optional<Outcome> unjudged() {
    return Optional.ofNullable(unjudged);
  }

  /** Plays the run's switches, and then lets the threads take turns with no holds. */
  private Outcome continueFairly(FailingRun run, RunOptions runOptions) {
    Plan plan =
        context.executor().repeatsRuns() ? Plan.playing(run.outcome().switches()) : run.plan();
    return context.executor().run(plan, runOptions);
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
    return context.symptoms().shows(outcome, run.symptom());
  }

  private static boolean endsLike(Outcome outcome, Outcome ordinary) {
    return outcome.ending() == ordinary.ending() && outcome.status() == ordinary.status();
  }
}

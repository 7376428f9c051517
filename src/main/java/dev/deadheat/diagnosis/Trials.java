package dev.deadheat.diagnosis;

import dev.deadheat.model.Conditions;
import dev.deadheat.model.Outcome;
import dev.deadheat.model.Plan;
import dev.deadheat.model.Step;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Optional;

/** The runs that explain one failure, and their budget. */
final class Trials {
  private static final int MOST_RUNS_A_PHASE = 1000;
  private static final int TIMES_FOR_SLOW_RUNS = 4;

  /** A run with its steps. It need not have failed. */
  record Recorded(FailingRun run, List<Step> trace) {}

  private final Laboratory lab;
  private final FailingRun original;
  private long lastRun;
  private long endOfPhase;

  Trials(Laboratory lab, FailingRun original) {
    this.lab = lab;
    this.original = original;
  }

  /** A phase gets at most half of what the command has left, so that later ones get some too. */
  void beginPhase(Duration usual) {
    Duration wanted = usual.multipliedBy(lab.bench().repeatsRuns() ? 1 : TIMES_FOR_SLOW_RUNS);
    Duration time = Collections.min(List.of(wanted, lab.bench().timeLeft().dividedBy(2)));
    lastRun = lab.bench().runs() + MOST_RUNS_A_PHASE;
    endOfPhase = System.nanoTime() + time.toNanos();
  }

  /** Of this phase. */
  boolean hasBudget() {
    return lab.bench().runs() < lastRun && System.nanoTime() - endOfPhase < 0 && hasTime();
  }

  /** Before the command's deadline. */
  boolean hasTime() {
    return lab.bench().timeLeft().isPositive();
  }

  boolean fails(Plan plan) {
    return hasTime() && lab.repeat(plan, original.conditions(), original.symptom()).isPresent();
  }

  /** Empty unless the plan fails. */
  Optional<Recorded> recordFailing(Plan plan) {
    return record(plan)
        .filter(each -> lab.symptoms().shows(each.run().outcome(), original.symptom()));
  }

  /** Empty unless the plan comes to the program's end without the failure. */
  Optional<Recorded> recordPassing(Plan plan) {
    return record(plan)
        .filter(each -> each.run().outcome().ending() == Outcome.Ending.EXITED)
        .filter(each -> !lab.symptoms().shows(each.run().outcome(), original.symptom()));
  }

  Optional<Recorded> record(Plan plan) {
    if (!hasTime()) {
      return Optional.empty();
    }
    StepLog log = new StepLog(original.symptom());
    Conditions conditions =
        original.conditions().withRecording(log.recordingLike(original.outcome()));
    Outcome outcome = lab.bench().run(plan, conditions, log);
    FailingRun run = new FailingRun(plan, original.conditions(), outcome, original.symptom());
    return Optional.of(new Recorded(run, log.steps()));
  }
}

package dev.deadheat.diagnosis.minimize;

import dev.deadheat.diagnosis.DiagnosisContext;
import dev.deadheat.diagnosis.FailingRun;
import dev.deadheat.model.Durations;
import dev.deadheat.model.finding.Effect;
import dev.deadheat.model.plan.Plan;
import dev.deadheat.model.plan.Policy;
import dev.deadheat.model.plan.Switch;
import dev.deadheat.model.run.Outcome;
import dev.deadheat.model.run.RunOptions;
import dev.deadheat.model.run.Step;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;

/** The runs that explain one failure, and their budget. */
final class Trials {
  private static final int MOST_RUNS_A_PHASE = 1000;

  /** A kernel's run takes up to a second, and luck can make a shrinking need several rounds. */
  private static final int TIMES_FOR_SLOW_RUNS = 12;

  /** A run with its steps. It need not have failed. */
  record Recorded(FailingRun run, List<Step> trace) {}

  private final DiagnosisContext context;
  private final FailingRun original;
  private long lastRun;
  private long endOfPhase;

  Trials(DiagnosisContext context, FailingRun original) {
    this.context = context;
    this.original = original;
  }

  /** A phase gets at most half of what the command has left, so that later ones get some too. */
  void beginPhase(Duration usual) {
    Duration wanted =
        usual.multipliedBy(context.executor().repeatsRuns() ? 1 : TIMES_FOR_SLOW_RUNS);
    Duration time = Durations.min(wanted, context.executor().timeLeft().dividedBy(2));
    lastRun = context.executor().runs() + MOST_RUNS_A_PHASE;
    endOfPhase = System.nanoTime() + time.toNanos();
  }

  /** Of this phase. */
  boolean hasBudget() {
    return context.executor().runs() < lastRun && System.nanoTime() - endOfPhase < 0 && hasTime();
  }

  /** Before the command's deadline. */
  boolean hasTime() {
    return context.executor().timeLeft().isPositive();
  }

  boolean fails(Plan plan) {
    return hasTime() && context.repeat(plan, original.runOptions(), original.symptom()).isPresent();
  }

  /** Its runs play these switches first. */
  Shrinker shrinkerAfter(List<Switch> start, Policy nonPreemptive, Supplier<Policy> freshPolicy) {
    return new Shrinker(
        plan -> fails(plan.after(start)),
        nonPreemptive,
        freshPolicy,
        this::hasBudget,
        this::hasTime);
  }

  /** Empty unless the plan fails. */
  Optional<Recorded> recordFailing(Plan plan) {
    return record(plan)
        .filter(each -> context.symptoms().shows(each.run().outcome(), original.symptom()));
  }

  /** Empty unless the plan comes to the program's end without the failure. */
  Optional<Recorded> recordPassing(Plan plan) {
    return record(plan)
        .filter(each -> each.run().outcome().ending() == Outcome.Ending.EXITED)
        .filter(each -> !context.symptoms().shows(each.run().outcome(), original.symptom()));
  }

  Optional<Recorded> record(Plan plan) {
    if (!hasTime()) {
      return Optional.empty();
    }
    StepLog log = new StepLog(original.symptom().effect() == Effect.HANG);
    RunOptions runOptions =
        original.runOptions().withRecording(log.recordingLike(original.outcome()));
    Outcome outcome = context.executor().run(plan, runOptions, log);
    FailingRun run = new FailingRun(plan, original.runOptions(), outcome, original.symptom());
    return Optional.of(new Recorded(run, log.steps()));
  }
}

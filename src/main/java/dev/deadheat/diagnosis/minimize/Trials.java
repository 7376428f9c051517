package dev.deadheat.diagnosis.minimize;

import dev.deadheat.diagnosis.DiagnosisContext;
import dev.deadheat.diagnosis.FailingRun;
import dev.deadheat.diagnosis.RunBudget;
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
  /** A run with its steps. It need not have failed. */
  record Recorded(FailingRun run, List<Step> trace) {}

  private final DiagnosisContext context;
  private final FailingRun original;
  private final RunBudget budget;

  Trials(DiagnosisContext context, FailingRun original) {
    this.context = context;
    this.original = original;
    budget = new RunBudget(context.executor());
  }

  void beginPhase(Duration usual) {
    budget.beginPhase(usual);
  }

  boolean hasBudget() {
    return budget.hasBudget();
  }

  boolean hasTime() {
    return budget.hasTime();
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

package dev.deadheat.diagnosis.minimize;

import static java.util.Objects.requireNonNull;

import dev.deadheat.diagnosis.DiagnosisContext;
import dev.deadheat.diagnosis.FailingRun;
import dev.deadheat.diagnosis.RunBudget;
import dev.deadheat.diagnosis.RunExecutor;
import dev.deadheat.model.finding.Effect;
import dev.deadheat.model.plan.Plan;
import dev.deadheat.model.plan.SitePair;
import dev.deadheat.model.run.RunOptions;
import java.time.Duration;
import java.util.function.Predicate;

/** Shrinks the fuzzed input of a failure or of a race, under the plan that showed it. */
public final class SmallInputs {
  private static final int MOST_RUNS = 1000;
  private static final Duration MOST_TIME = Duration.ofSeconds(10);

  /** A hunt can prove thousands of races. Later ones keep the input that they were proved on. */
  private static final int MOST_PROOFS_SHRUNK = 20;

  private final DiagnosisContext context;
  private int proofsShrunk;

  public SmallInputs(DiagnosisContext context) {
    this.context = context;
  }

  public FailingRun shrink(FailingRun run) {
    // Each trial of a hang takes a whole time limit.
    if (run.runOptions().input() == null || run.symptom().effect() == Effect.HANG) {
      return run;
    }
    // A mangled input can fail in the same way in every order, which is another fault.
    boolean needsOrder = context.repeat(context.base(), run.runOptions(), run.symptom()).isEmpty();
    RunOptions small =
        smallest(
            run.runOptions(),
            RunBudget.timeFor(MOST_TIME, context.executor()),
            other ->
                context.repeat(run.plan(), other, run.symptom()).isPresent()
                    && !(needsOrder
                        && context.repeat(context.base(), other, run.symptom()).isPresent()));
    return context.repeat(run.plan(), small, run.symptom()).orElse(run);
  }

  public void shrinkProof(SitePair sites, Plan plan) {
    RunExecutor executor = context.executor();
    if (executor.runOptions().input() == null || proofsShrunk++ >= MOST_PROOFS_SHRUNK) {
      return;
    }
    RunOptions small =
        smallest(
            executor.runOptions(),
            MOST_TIME.dividedBy(5),
            other -> executor.run(plan, other).hasWitness(sites));
    executor.reprove(sites, executor.run(plan, small), small);
  }

  private RunOptions smallest(RunOptions runOptions, Duration time, Predicate<RunOptions> shows) {
    long lastRun = context.executor().runs() + MOST_RUNS;
    long deadline = System.nanoTime() + time.toNanos();
    return runOptions.withInput(
        InputShrinker.shrink(
            requireNonNull(runOptions.input()),
            input -> shows.test(runOptions.withInput(input)),
            () -> context.executor().runs() < lastRun && System.nanoTime() < deadline));
  }
}

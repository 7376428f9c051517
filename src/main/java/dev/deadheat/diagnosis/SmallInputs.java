package dev.deadheat.diagnosis;

import static java.util.Objects.requireNonNull;

import dev.deadheat.model.Conditions;
import dev.deadheat.model.Effect;
import dev.deadheat.model.Plan;
import dev.deadheat.model.SitePair;
import dev.deadheat.model.TraceSink;
import java.time.Duration;
import java.util.function.Predicate;

/** Shrinks the fuzzed input of a failure or of a race, under the plan that showed it. */
final class SmallInputs {
  private static final int MOST_RUNS = 1000;
  private static final Duration MOST_TIME = Duration.ofSeconds(10);

  /** A hunt can prove thousands of races. Later ones keep the input that they were met on. */
  private static final int MOST_PROOFS_SHRUNK = 20;

  private final Laboratory lab;
  private int proofsShrunk;

  SmallInputs(Laboratory lab) {
    this.lab = lab;
  }

  FailingRun shrink(FailingRun run) {
    // Each trial of a hang takes a whole time limit.
    if (run.conditions().input() == null || run.symptom().effect() == Effect.HANG) {
      return run;
    }
    // A mangled input can fail in the same way in every order, which is another fault.
    boolean needsOrder = lab.repeat(lab.base(), run.conditions(), run.symptom()).isEmpty();
    Conditions small =
        smallest(
            run.conditions(),
            MOST_TIME,
            other ->
                lab.repeat(run.plan(), other, run.symptom()).isPresent()
                    && !(needsOrder && lab.repeat(lab.base(), other, run.symptom()).isPresent()));
    return lab.repeat(run.plan(), small, run.symptom()).orElse(run);
  }

  void shrinkProof(SitePair sites, Plan plan) {
    Bench bench = lab.bench();
    if (bench.conditions().input() == null || proofsShrunk++ >= MOST_PROOFS_SHRUNK) {
      return;
    }
    Conditions small =
        smallest(
            bench.conditions(),
            MOST_TIME.dividedBy(5),
            other -> bench.run(plan, other, TraceSink.NONE).met(sites));
    bench.reprove(sites, bench.run(plan, small, TraceSink.NONE), small);
  }

  private Conditions smallest(Conditions conditions, Duration time, Predicate<Conditions> shows) {
    long lastRun = lab.bench().runs() + MOST_RUNS;
    long deadline = System.nanoTime() + time.toNanos();
    return conditions.withInput(
        InputShrinker.shrink(
            requireNonNull(conditions.input()),
            input -> shows.test(conditions.withInput(input)),
            () -> lab.bench().runs() < lastRun && System.nanoTime() < deadline));
  }
}

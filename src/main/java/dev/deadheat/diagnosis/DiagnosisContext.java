package dev.deadheat.diagnosis;

import dev.deadheat.analysis.races.Catalog;
import dev.deadheat.analysis.races.Policies;
import dev.deadheat.model.finding.Symptom;
import dev.deadheat.model.plan.Plan;
import dev.deadheat.model.plan.Policy;
import dev.deadheat.model.plan.Site;
import dev.deadheat.model.run.Outcome;
import dev.deadheat.model.run.RunOptions;
import java.util.Optional;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;

/**
 * What every part of diagnosis works with.
 *
 * @param base the plan of the first run
 */
public record DiagnosisContext(
    RunExecutor executor, Symptoms symptoms, Catalog catalog, Plan base, SplittableRandom random) {
  /** Runs the plan, and gives the run if it shows the symptom. */
  public Optional<FailingRun> repeat(Plan plan, RunOptions runOptions, Symptom symptom) {
    Outcome outcome = executor.run(plan, runOptions);
    return symptoms.shows(outcome, symptom)
        ? Optional.of(new FailingRun(plan, runOptions, outcome, symptom))
        : Optional.empty();
  }

  /** Random policies of each kind in turn, for runs about as long as this one. */
  public Supplier<Policy> freshPolicies(Outcome like, Set<Site> watched) {
    long switchPoints = like.tally().switchPoints();
    AtomicInteger count = new AtomicInteger();
    return () ->
        switch (count.getAndIncrement() % 3) {
          case 0 -> Policies.partialOrder(random.nextLong(), switchPoints, watched);
          case 1 -> Policies.fixedPriorities(random.nextLong()).watching(watched);
          default -> Policies.pct(random.nextLong(), 3, switchPoints, watched);
        };
  }
}

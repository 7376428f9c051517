package dev.deadheat.diagnosis;

import dev.deadheat.analysis.Catalog;
import dev.deadheat.analysis.Policies;
import dev.deadheat.model.Conditions;
import dev.deadheat.model.Outcome;
import dev.deadheat.model.Plan;
import dev.deadheat.model.Policy;
import dev.deadheat.model.Site;
import dev.deadheat.model.Symptom;
import dev.deadheat.model.TraceSink;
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
record Laboratory(
    Bench bench, Symptoms symptoms, Catalog catalog, Plan base, SplittableRandom random) {
  /** Runs the plan, and gives the run if it shows the symptom. */
  Optional<FailingRun> repeat(Plan plan, Conditions conditions, Symptom symptom) {
    Outcome outcome = bench.run(plan, conditions, TraceSink.NONE);
    return symptoms.shows(outcome, symptom)
        ? Optional.of(new FailingRun(plan, conditions, outcome, symptom))
        : Optional.empty();
  }

  /** Random policies of each kind in turn, for runs about as long as this one. */
  Supplier<Policy> freshPolicies(Outcome like, Set<Site> watched) {
    long choices = like.tally().choices();
    AtomicInteger count = new AtomicInteger();
    return () ->
        switch (count.getAndIncrement() % 3) {
          case 0 -> Policies.partialOrder(random.nextLong(), choices, watched);
          case 1 -> Policies.fixedPriorities(random.nextLong()).watching(watched);
          default -> Policies.pct(random.nextLong(), 3, choices, watched);
        };
  }
}

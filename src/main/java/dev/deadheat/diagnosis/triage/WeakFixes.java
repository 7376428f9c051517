package dev.deadheat.diagnosis.triage;

import dev.deadheat.diagnosis.DiagnosisContext;
import dev.deadheat.diagnosis.FailingRun;
import dev.deadheat.diagnosis.RaceProof;
import dev.deadheat.diagnosis.RunExecutor;
import dev.deadheat.diagnosis.describe.FailureCase;
import dev.deadheat.diagnosis.minimize.Diagnosis;
import dev.deadheat.diagnosis.minimize.StaleSteps;
import dev.deadheat.diagnosis.orders.FixFinder;
import dev.deadheat.diagnosis.orders.OrderFix;
import dev.deadheat.diagnosis.orders.ProgramFacts;
import dev.deadheat.model.Phase;
import dev.deadheat.model.Supervisor;
import dev.deadheat.model.plan.Chain;
import dev.deadheat.model.plan.Context;
import dev.deadheat.model.plan.Plan;
import dev.deadheat.model.plan.Point;
import dev.deadheat.model.plan.Policy;
import dev.deadheat.model.plan.SitePair;
import dev.deadheat.model.run.RaceWitness;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/** Has the fix found for each race and failure that needs weak memory. */
final class WeakFixes {
  private final RunExecutor executor;
  private final Supervisor supervisor;
  private final FixFinder finder;
  private final Map<SitePair, OrderFix> ofRaces = new HashMap<>();

  WeakFixes(DiagnosisContext context, ProgramFacts facts, Supervisor supervisor) {
    this.supervisor = supervisor;
    executor = context.executor();
    finder = new FixFinder(context, facts);
  }

  /** Gives the last case its fix, or returns a run that fails alike with no weak memory. */
  Optional<FailingRun> mendLast(List<FailureCase> cases) {
    FailureCase last = cases.getLast();
    if (last.fix() == null) {
      return Optional.empty();
    }
    Diagnosis diagnosis = last.diagnosis();
    List<Context> steps = StaleSteps.contextsIn(diagnosis.trace());
    FixFinder.Result result =
        finder.find(
            new FixFinder.Problem(diagnosis.run().replay(diagnosis.order()), steps, List.of()));
    if (result instanceof FixFinder.Fixed(OrderFix fix)) {
      cases.set(cases.size() - 1, last.mendedBy(fix));
    }
    return result instanceof FixFinder.Unfixable(FailingRun run) && !run.outcome().hasWeakChoice()
        ? Optional.of(run)
        : Optional.empty();
  }

  /** Of those that were proved by that run. */
  void mendRaces(long lastRun) {
    for (RaceProof proof : executor.weakProofs()) {
      SitePair sites = proof.witness().sites();
      if (proof.run() <= lastRun && !ofRaces.containsKey(sites)) {
        ofRaces.put(sites, supervisor.during(Phase.SHRINKING, () -> fixOf(proof)));
      }
    }
  }

  /** If the two sides can be pending at once after all, that run becomes the race's proof. */
  private OrderFix fixOf(RaceProof proof) {
    RaceWitness race = proof.witness();
    Chain witness = Chain.witness(Point.at(race.waiting()), Point.at(race.arriving()));
    List<Plan> seeds =
        Stream.of(witness, witness.swapped())
            .map(chain -> Plan.of(Policy.nonPreemptive(0)).withChains(List.of(chain)))
            .toList();
    List<Context> steps = List.of(race.waiting().context(), race.arriving().context());
    return finder.find(new FixFinder.Problem(proof.replay(), steps, seeds))
            instanceof FixFinder.Fixed(OrderFix fix)
        ? fix
        : OrderFix.UNKNOWN;
  }

  /** Of each race whose proof still needs weak memory. */
  Map<SitePair, OrderFix> ofRaces() {
    Map<SitePair, OrderFix> all = new HashMap<>();
    executor.weakProofs().stream()
        .map(proof -> proof.witness().sites())
        .forEach(sites -> all.put(sites, ofRaces.getOrDefault(sites, OrderFix.UNKNOWN)));
    return all;
  }

  /**
   * The cases to report, each with its races. Weak memory adds nothing to a failure that comes
   * without it, and such a failure is not caused by a race that needs it.
   */
  Stream<FailureCase> standing(List<FailureCase> cases) {
    Set<SitePair> all = executor.proofs().keySet();
    Set<SitePair> sequential = new LinkedHashSet<>(all);
    sequential.removeAll(ofRaces().keySet());
    List<FailureCase> plain =
        cases.stream().filter(known -> known.fix() == null && !known.isTimingAssumption()).toList();
    return cases.stream()
        .filter(
            known ->
                known.fix() == null
                    || plain.stream()
                        .noneMatch(other -> other.symptom().resembles(known.symptom())))
        .map(known -> known.withRacesAmong(known.fix() == null ? sequential : all));
  }
}

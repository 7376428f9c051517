package dev.deadheat.diagnosis.triage;

import dev.deadheat.diagnosis.RaceProof;
import dev.deadheat.diagnosis.RunExecutor;
import dev.deadheat.diagnosis.orders.FixFinder;
import dev.deadheat.diagnosis.orders.OrderFix;
import dev.deadheat.model.plan.Chain;
import dev.deadheat.model.plan.Plan;
import dev.deadheat.model.plan.Point;
import dev.deadheat.model.plan.Policy;
import dev.deadheat.model.plan.SitePair;
import dev.deadheat.model.run.RaceWitness;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** The fixes of the races that need weak memory. */
final class WeakRaces {
  private final RunExecutor executor;
  private final FixFinder finder;
  private final Map<SitePair, OrderFix> fixes = new HashMap<>();

  /** No order mends these, so weak ones are not their cause. They need a witness like any other. */
  private final Set<SitePair> refuted = new HashSet<>();

  WeakRaces(RunExecutor executor, FixFinder finder) {
    this.executor = executor;
    this.finder = finder;
  }

  /** Those that were proved by that run, and have not been looked at. */
  List<RaceProof> waiting(long lastRun) {
    return executor.weakProofs().stream()
        .filter(proof -> proof.run() <= lastRun)
        .filter(proof -> !fixes.containsKey(proof.witness().sites()))
        .toList();
  }

  /** Returns the fix, which it also keeps. */
  OrderFix explain(RaceProof proof) {
    RaceWitness race = proof.witness();
    Chain witness = Chain.witness(Point.at(race.waiting()), Point.at(race.arriving()));
    Plan base = Plan.of(Policy.nonPreemptive(0));
    List<Plan> seeds =
        List.of(base.withChains(List.of(witness)), base.withChains(List.of(witness.swapped())));
    FixFinder.Result result =
        finder.find(
            new FixFinder.Problem(
                proof.replay(),
                List.of(race.waiting().context(), race.arriving().context()),
                seeds));
    OrderFix fix = result instanceof FixFinder.Fixed(OrderFix found) ? found : OrderFix.UNKNOWN;
    fixes.put(race.sites(), fix);
    if (result instanceof FixFinder.Unfixable) {
      refuted.add(race.sites());
    }
    return fix;
  }

  /** Every proof that stands. */
  Map<SitePair, RaceProof> proofs() {
    Map<SitePair, RaceProof> proofs = new LinkedHashMap<>(executor.proofs());
    proofs
        .values()
        .removeIf(
            proof -> !proof.witness().werePending() && refuted.contains(proof.witness().sites()));
    return proofs;
  }

  /** Of each race whose proof still needs weak memory. */
  Map<SitePair, OrderFix> fixes() {
    Map<SitePair, OrderFix> all = new HashMap<>();
    executor.weakProofs().stream()
        .map(proof -> proof.witness().sites())
        .forEach(sites -> all.put(sites, fixes.getOrDefault(sites, OrderFix.UNKNOWN)));
    return all;
  }
}

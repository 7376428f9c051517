package dev.deadheat.search.pairs;

import dev.deadheat.model.plan.Chain;
import dev.deadheat.model.plan.Plan;
import dev.deadheat.model.plan.Point;
import dev.deadheat.model.plan.Site;
import dev.deadheat.model.run.RaceWitness;
import dev.deadheat.search.Observation;
import dev.deadheat.search.Strategy;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Queue;
import java.util.Set;

/** Runs each proved race in both orders, before the search that it wraps goes on. */
public final class BothOrders implements Strategy {
  private record Order(Site leader, Site follower) {}

  private static final int LONG_QUEUE = 8;

  /** A thousand sites on one variable make half a million races, which say no more than a few. */
  private static final int MOST_RACES_A_SITE = 4;

  private final Strategy search;
  private final Map<Site, Integer> racesAt = new HashMap<>();
  private final Queue<Plan> pending = new ArrayDeque<>();
  private final Set<Order> done = new HashSet<>();
  private long proposed;

  public BothOrders(Strategy search) {
    this.search = search;
  }

  @Override
  public Optional<Plan> propose() {
    // A flood of races must not starve the search for failures.
    boolean yields = pending.isEmpty() || (pending.size() > LONG_QUEUE && ++proposed % 2 == 0);
    return (yields ? search.propose() : Optional.<Plan>empty())
        .or(() -> Optional.ofNullable(pending.poll()));
  }

  @Override
  public void learn(Observation observation) {
    search.learn(observation);
    Plan plan = observation.plan();
    for (RaceWitness witness : observation.newRaces()) {
      // A handler always runs before the step that it interrupts.
      if (witness.isWithHandler()
          || Math.min(
                  racesAt.merge(witness.waiting().site(), 1, Integer::sum),
                  racesAt.merge(witness.arriving().site(), 1, Integer::sum))
              > MOST_RACES_A_SITE) {
        continue;
      }
      int planned = plan.chains().stream().map(Chain::sites).toList().indexOf(witness.sites());
      if (planned >= 0) {
        List<Chain> chains = new ArrayList<>(plan.chains());
        done.add(orderOf(chains.get(planned)));
        chains.set(planned, chains.get(planned).swapped());
        offer(plan.withChains(chains), chains.get(planned));
      } else {
        Chain order =
            Chain.witness(Point.closestTo(witness.waiting()), Point.closestTo(witness.arriving()));
        offer(plan.then(List.of(order)), order);
        offer(plan.then(List.of(order.swapped())), order.swapped());
      }
    }
  }

  /** Two threads at one site have two orders too, so those are always run. */
  private void offer(Plan plan, Chain chain) {
    Order order = orderOf(chain);
    if (done.add(order) || order.leader().equals(order.follower())) {
      pending.add(plan);
    }
  }

  private static Order orderOf(Chain chain) {
    return new Order(chain.first().site(), chain.last().site());
  }
}

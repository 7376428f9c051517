package dev.deadheat.search;

import dev.deadheat.model.Chain;
import dev.deadheat.model.Meeting;
import dev.deadheat.model.Plan;
import dev.deadheat.model.Point;
import dev.deadheat.model.Site;
import dev.deadheat.model.Step;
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
final class BothOrders implements Strategy {
  private record Order(Site leader, Site follower) {}

  private static final int LONG_QUEUE = 8;

  /** A thousand sites on one variable make half a million races, which say no more than a few. */
  private static final int MOST_RACES_A_SITE = 4;

  private final Strategy search;
  private final Map<Site, Integer> racesAt = new HashMap<>();
  private final Queue<Plan> pending = new ArrayDeque<>();
  private final Set<Order> done = new HashSet<>();
  private long proposed;

  BothOrders(Strategy search) {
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
    for (Meeting meeting : observation.newRaces()) {
      if (Math.min(
              racesAt.merge(meeting.waiting().site(), 1, Integer::sum),
              racesAt.merge(meeting.arriving().site(), 1, Integer::sum))
          > MOST_RACES_A_SITE) {
        continue;
      }
      int planned = plan.chains().stream().map(Chain::sites).toList().indexOf(meeting.sites());
      if (planned >= 0) {
        List<Chain> chains = new ArrayList<>(plan.chains());
        done.add(orderOf(chains.get(planned)));
        chains.set(planned, chains.get(planned).swapped());
        offer(plan.withChains(chains), chains.get(planned));
      } else {
        Chain order = Chain.meeting(pointAt(meeting.waiting()), pointAt(meeting.arriving()));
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

  /** Arrivals are counted only in runs that record. */
  private static Point pointAt(Step step) {
    return step.canBeHeld() ? Point.at(step) : Point.inContextOf(step);
  }
}

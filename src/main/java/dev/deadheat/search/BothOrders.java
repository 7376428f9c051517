package dev.deadheat.search;

import dev.deadheat.model.Chain;
import dev.deadheat.model.Meeting;
import dev.deadheat.model.Plan;
import dev.deadheat.model.Point;
import dev.deadheat.model.Site;
import dev.deadheat.model.Step;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Queue;
import java.util.Set;

/** Runs each proved race in both orders, before the search that it wraps goes on. */
final class BothOrders implements Strategy {
  private record Order(Site leader, Site follower) {}

  private final Strategy search;
  private final Queue<Plan> pending = new ArrayDeque<>();
  private final Set<Order> done = new HashSet<>();

  BothOrders(Strategy search) {
    this.search = search;
  }

  @Override
  public Optional<Plan> propose() {
    return pending.isEmpty() ? search.propose() : Optional.of(pending.remove());
  }

  @Override
  public void learn(Observation observation) {
    search.learn(observation);
    Plan plan = observation.plan();
    for (Meeting meeting : observation.newRaces()) {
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

package dev.deadheat.search;

import dev.deadheat.analysis.races.Catalog;
import dev.deadheat.analysis.races.Policies;
import dev.deadheat.model.plan.Chain;
import dev.deadheat.model.plan.Choice;
import dev.deadheat.model.plan.Plan;
import dev.deadheat.model.plan.Point;
import dev.deadheat.model.plan.Site;
import dev.deadheat.model.run.Failure;
import dev.deadheat.model.run.Outcome;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.Queue;
import java.util.SplittableRandom;

/**
 * Adds runs in which allocations return freed addresses at once. In turn, they repeat an order that
 * another strategy has kept, or follow a random policy.
 *
 * <p>Such a run hides a use after free, or makes some other failure of it. So they begin late, and
 * end once the heap guard has seen one.
 */
final class AddressReuse implements Strategy {
  private static final int RUNS_BEFORE_FIRST = 24;
  private static final int EARLY_RUNS = 400;
  private static final int EARLY_PERIOD = 4;
  private static final int LATE_PERIOD = 12;
  private static final int MOST_SITES_A_PLAN = 8;
  private static final int MOST_ORDERS_WAITING = 256;

  private final Strategy search;
  private final Catalog catalog;
  private final SplittableRandom random;
  private final Queue<Plan> keptOrders = new ArrayDeque<>();
  private long turn;
  private long proposed;
  private long switchPoints;
  private boolean hasSeenHeapFault;

  AddressReuse(Strategy search, Catalog catalog, SplittableRandom random) {
    this.search = search;
    this.catalog = catalog;
    this.random = random;
  }

  @Override
  public Optional<Plan> propose() {
    turn++;
    boolean isDue =
        !hasSeenHeapFault
            && turn > RUNS_BEFORE_FIRST
            && turn % (turn < EARLY_RUNS ? EARLY_PERIOD : LATE_PERIOD) == 0;
    List<Site> sites = isDue ? new ArrayList<>(catalog.reuseSites()) : List.of();
    if (sites.isEmpty()) {
      return search.propose();
    }
    Collections.shuffle(sites, random);
    Plan order =
        ++proposed % 2 == 0 && !keptOrders.isEmpty()
            ? keptOrders.remove()
            : Plan.of(
                Policies.partialOrder(
                    random.nextLong(),
                    switchPoints,
                    catalog.busySites().removedFrom(catalog.sharedSites())));
    return Optional.of(
        order.then(sites.stream().limit(MOST_SITES_A_PLAN).map(AddressReuse::alwaysAt).toList()));
  }

  private static Chain alwaysAt(Site site) {
    return Chain.of(Point.anyThreadAt(site).with(Point.Flag.EVERY).choosing(Choice.ADDRESS_REUSE));
  }

  @Override
  public void learn(Observation observation) {
    search.learn(observation);
    Outcome outcome = observation.outcome();
    Failure failure = outcome.failure();
    hasSeenHeapFault |= failure != null && failure.isOnFreedMemory();
    if (outcome.ending() != Outcome.Ending.EXITED) {
      return;
    }
    switchPoints = outcome.tally().switchPoints();
    List<Chain> chains = observation.plan().chains();
    if (!chains.isEmpty()
        && outcome.tally().brokenHolds() == 0
        && keptOrders.size() < MOST_ORDERS_WAITING
        && chains.stream().noneMatch(Chain::isChoice)) {
      keptOrders.add(observation.plan());
    }
  }
}

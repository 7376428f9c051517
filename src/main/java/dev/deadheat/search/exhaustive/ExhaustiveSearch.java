package dev.deadheat.search.exhaustive;

import dev.deadheat.analysis.races.Catalog;
import dev.deadheat.model.finding.CompletedOrders;
import dev.deadheat.model.plan.Plan;
import dev.deadheat.model.plan.Site;
import dev.deadheat.model.plan.SitePair;
import dev.deadheat.model.probe.Probe;
import dev.deadheat.model.run.Failure;
import dev.deadheat.model.run.Outcome;
import dev.deadheat.search.Observation;
import dev.deadheat.search.Strategy;
import java.util.Optional;
import java.util.Set;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Takes a share of the runs to make all orders of a small test. If they prove too many, it makes
 * those with one preemption and then those with two, and gives its share back.
 */
public final class ExhaustiveSearch implements Strategy {
  /** Most failures have come by then, and most shared sites are known. */
  private static final int RUNS_BEFORE_FIRST = 24;

  private static final int MOST_RUNS_BEFORE_FIRST = 100;
  private static final int RUNS_BEFORE_AN_ESTIMATE = 48;
  private static final int RUNS_BEFORE_GIVING_UP = 1000;
  private static final double MOST_ORDERS = 200_000;
  private static final double MOST_BOUNDED_ORDERS = 2000;
  private static final int USUAL_DECISIONS = 100;
  private static final int HIGHEST_BOUND = 2;

  /** A hunt with no budget goes on for this many. */
  private static final double ORDERS_WITHIN_REACH = 3000;

  private static final long MOST_STEPS = 20L * Probe.MOST_SYSTEMATIC_STEPS;

  private final Catalog catalog;
  private final boolean followsOrders;
  private final BooleanSupplier isDirectedSearchBusy;
  private final boolean goesFirst;
  private final Set<SitePair> proved;
  private @Nullable Enumeration enumeration;
  private @Nullable Plan running;
  private @Nullable CompletedOrders completed;
  private boolean isOver;
  private boolean hasSeenHeapFault;
  private long observed;
  private long turn;

  /** If it {@code goesFirst}, it takes every run after the first until it is over. */
  public ExhaustiveSearch(
      Catalog catalog,
      Set<SitePair> proved,
      boolean followsOrders,
      BooleanSupplier isDirectedSearchBusy,
      boolean goesFirst) {
    this.catalog = catalog;
    this.proved = proved;
    this.followsOrders = followsOrders;
    this.isDirectedSearchBusy = isDirectedSearchBusy;
    this.goesFirst = goesFirst;
  }

  /** For a program or a strategy that it has no part in. */
  public void end() {
    isOver = true;
  }

  public Optional<CompletedOrders> completed() {
    return Optional.ofNullable(completed);
  }

  /** Whether it may well finish soon. */
  public boolean isWithinReach() {
    return !isOver
        && (enumeration == null
            || (enumeration.tree().bound() == OrderTree.NO_BOUND
                && (goesFirst || isLikelyBelow(enumeration.tree(), ORDERS_WITHIN_REACH))));
  }

  private static boolean isLikelyBelow(OrderTree tree, double most) {
    return tree.runs() < RUNS_BEFORE_AN_ESTIMATE || tree.estimatedRuns() <= most;
  }

  /** A longer run costs more, so fewer of them are made in vain. */
  private static boolean isTooLarge(OrderTree tree, int length) {
    double cost = Math.max(1, (double) length / USUAL_DECISIONS);
    return tree.bound() == OrderTree.NO_BOUND
        ? tree.runs() * cost >= RUNS_BEFORE_GIVING_UP && !isLikelyBelow(tree, MOST_ORDERS)
        : !isLikelyBelow(tree, MOST_BOUNDED_ORDERS / cost);
  }

  @Override
  public Optional<Plan> propose() {
    int start = isDirectedSearchBusy.getAsBoolean() ? MOST_RUNS_BEFORE_FIRST : RUNS_BEFORE_FIRST;
    if (isOver || running != null || observed < (goesFirst ? 1 : start)) {
      return Optional.empty();
    }
    int ownInEight =
        goesFirst ? 8 : !isWithinReach() ? 1 : isDirectedSearchBusy.getAsBoolean() ? 2 : 6;
    if (turn++ % 8 >= ownInEight) {
      return Optional.empty();
    }
    if (enumeration == null) {
      enumeration = begin(OrderTree.NO_BOUND, catalog.sharedSites());
    }
    running = enumeration.plan();
    return Optional.of(running);
  }

  private Enumeration begin(int bound, Set<Site> watched) {
    return new Enumeration(bound, watched, followsOrders, proved);
  }

  @Override
  @SuppressWarnings("ReferenceEquality") // Equal plans may be under way side by side.
  public void learn(Observation observation) {
    Outcome outcome = observation.outcome();
    isOver |= observed++ == 0 && outcome.tally().steps() > MOST_STEPS;
    Failure failure = outcome.failure();
    hasSeenHeapFault |= failure != null && failure.isOnFreedMemory();
    if (enumeration == null || observation.plan() != running) {
      return;
    }
    running = null;
    enumeration.learn(outcome);
    OrderTree tree = enumeration.tree();
    boolean isBounded = tree.bound() != OrderTree.NO_BOUND;
    switch (enumeration.state()) {
      case OBSTRUCTED -> isOver = true;
      case COMPLETE -> {
        completed = new CompletedOrders(tree.runs(), isBounded ? tree.bound() : null);
        isOver = !isBounded || tree.bound() == HIGHEST_BOUND;
        enumeration = isOver ? null : begin(tree.bound() + 1, enumeration.watched());
      }
      case UNDER_WAY -> {
        if (isTooLarge(tree, outcome.search().decisions().size())) {
          isOver = isBounded;
          enumeration = isOver ? null : begin(1, enumeration.watched());
        }
      }
    }
    // An address that is used again makes some other failure of such a fault.
    isOver |=
        hasSeenHeapFault
            && outcome.search().decisions().stream()
                .anyMatch(each -> each.choice() == Probe.CHOICE_ADDRESS_REUSE);
  }
}

package dev.deadheat.search.exhaustive;

import dev.deadheat.model.plan.Plan;
import dev.deadheat.model.plan.Policy;
import dev.deadheat.model.plan.Site;
import dev.deadheat.model.plan.SitePair;
import dev.deadheat.model.plan.Switch;
import dev.deadheat.model.probe.Probe;
import dev.deadheat.model.run.Decision;
import dev.deadheat.model.run.Failure;
import dev.deadheat.model.run.Outcome;
import dev.deadheat.model.run.SearchLog;
import dev.deadheat.model.run.Step;
import dev.deadheat.model.run.StepKind;
import java.util.ArrayDeque;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * One attempt to run all orders, or all within a bound. It starts again whenever a further site
 * proves to need watching, and is abandoned at anything that its decisions do not cover.
 */
final class Enumeration {
  enum State {
    UNDER_WAY,
    COMPLETE,
    OBSTRUCTED
  }

  private static final int MOST_STARTS = 24;
  private static final int TRIES_FOR_A_WITNESS = 3;

  private final boolean followsOrders;
  private final Set<SitePair> proved;
  private final Map<SitePair, Integer> witnessTries = new HashMap<>();
  private final Queue<Policy.Decisions> detours = new ArrayDeque<>();
  private Set<Site> watched;
  private OrderTree tree;
  private Policy.@Nullable Decisions next = Policy.Decisions.NONE;
  private boolean isOnDetour;
  private int starts;
  private int obstacles;
  private boolean hasWeakAtomics;
  private boolean hasTries;

  /** {@code proved} has the races with a witness, and grows meanwhile. */
  Enumeration(int bound, Set<Site> watched, boolean followsOrders, Set<SitePair> proved) {
    tree = new OrderTree(bound);
    this.watched = watched;
    this.followsOrders = followsOrders;
    this.proved = proved;
  }

  OrderTree tree() {
    return tree;
  }

  Set<Site> watched() {
    return watched;
  }

  State state() {
    int harmless =
        (hasWeakAtomics && followsOrders ? 0 : Probe.OBSTACLE_TO_WEAK_MEMORY)
            | (hasTries ? 0 : Probe.OBSTACLE_TO_TRIES);
    if ((obstacles & ~harmless) != 0 || starts > MOST_STARTS) {
      return State.OBSTRUCTED;
    }
    return next == null && detours.isEmpty() ? State.COMPLETE : State.UNDER_WAY;
  }

  /** Its outcome must be learnt before another is asked for. */
  Plan plan() {
    isOnDetour = next == null || !detours.isEmpty();
    Plan plan =
        Plan.of(Policy.systematic(watched, next == null || isOnDetour ? detours.remove() : next));
    return followsOrders ? plan.followingOrders() : plan;
  }

  void learn(Outcome outcome) {
    if (isOnDetour) {
      return;
    }
    SearchLog log = outcome.search();
    List<Decision> decisions = log.decisions();
    boolean isCutOff = decisions.isEmpty() || decisions.getLast().kind() != Decision.Kind.END;
    boolean isTooLong = (log.obstacles() & Probe.OBSTACLE_LENGTH) != 0;
    // It has failed at, or spins on, a plain access.
    if ((isCutOff || isTooLong) && log.unwatchedSite().isInFile() && !(isTooLong && starts > 2)) {
      restartWatching(Set.of(log.unwatchedSite()));
      return;
    }
    obstacles |= log.obstacles();
    hasWeakAtomics |= outcome.orders().hasWeakAtomics();
    hasTries |= decisions.stream().anyMatch(decision -> decision.has(Probe.FOOTPRINT_TRIES));
    int firstNewDepth = tree.firstNewDepth();
    if (hasUncoveredPart(outcome, isCutOff) || !tree.add(decisions)) {
      obstacles |= Probe.OBSTACLE_ANY;
    }
    if (state() != State.OBSTRUCTED) {
      analyse(decisions, firstNewDepth, isCutOff);
    }
  }

  private void analyse(List<Decision> decisions, int firstNewDepth, boolean isCutOff) {
    HiddenConflicts hidden =
        new HiddenConflicts(
            decisions.stream()
                .map(Decision::site)
                .filter(Site::isInFile)
                .collect(Collectors.toSet()));
    PartialOrder order = new PartialOrder(decisions, firstNewDepth, hidden);
    obstacles |= hidden.hasUnseenWrite() ? Probe.OBSTACLE_ANY : 0;
    if (!hidden.sites().isEmpty()) {
      restartWatching(hidden.sites());
      return;
    }
    for (PartialOrder.Reversal reversal : order.reversals()) {
      tree.cover(reversal);
      seekWitness(reversal);
    }
    if (isCutOff) {
      tree.postponeLast(order.blockedCount() > 1);
    }
    next = tree.next().orElse(null);
  }

  /** The search may cover both orders of a race and yet never have both steps pending. */
  private void seekWitness(PartialOrder.Reversal race) {
    Decision earlier = race.earlier().decision;
    Decision later = race.later().decision;
    if (!earlier.has(Probe.FOOTPRINT_PLAIN) && !later.has(Probe.FOOTPRINT_PLAIN)) {
      return;
    }
    SitePair sites = SitePair.of(earlier.site(), later.site());
    if (!proved.contains(sites)
        && witnessTries.merge(sites, 1, Integer::sum) <= TRIES_FOR_A_WITNESS) {
      detours.add(tree.detour(race.earlier().depth, race.threads()));
    }
  }

  private void restartWatching(Set<Site> more) {
    Set<Site> all = new LinkedHashSet<>(watched);
    if (!all.addAll(more) || !more.stream().allMatch(Site::isInFile)) {
      obstacles |= Probe.OBSTACLE_ANY;
    }
    watched = Collections.unmodifiableSet(all);
    tree = new OrderTree(tree.bound());
    next = Policy.Decisions.NONE;
    detours.clear();
    starts++;
  }

  private static boolean hasUncoveredPart(Outcome outcome, boolean isCutOff) {
    List<Decision> decisions = outcome.search().decisions();
    return outcome.ending() == Outcome.Ending.TIMED_OUT
        || outcome.switches().stream().anyMatch(Switch::isInUnseenCode)
        || decisions.stream()
            .flatMap(decision -> decision.steps().stream())
            .anyMatch(Enumeration::involvesSignalOrFork)
        || (isCutOff && !failedWithNoEffect(decisions, outcome.failure()));
  }

  private static boolean involvesSignalOrFork(Step step) {
    return step.kind() == StepKind.FORK
        || step.kind() == StepKind.SIGNAL_SOURCE
        || step.role() == Step.Role.SENDS_SIGNAL;
  }

  /** Otherwise other threads could have seen the last step's effect before the end. */
  private static boolean failedWithNoEffect(List<Decision> decisions, @Nullable Failure failure) {
    Decision last = decisions.isEmpty() ? null : decisions.getLast();
    if (last == null || failure == null || last.kind() == Decision.Kind.FORCED) {
      return false;
    }
    return last.steps().stream().allMatch(step -> step.kind().isRead())
        && (failure.kind() != Failure.Kind.SIGNAL
            || !last.has(Probe.FOOTPRINT_WRITES)
            || last.footprint().getFirst().address() == failure.culprit().address());
  }
}

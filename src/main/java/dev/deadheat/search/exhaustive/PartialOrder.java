package dev.deadheat.search.exhaustive;

import dev.deadheat.model.probe.Probe;
import dev.deadheat.model.run.Decision;
import dev.deadheat.model.run.Step;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/**
 * The happens-before order of one systematic run, and the races that another run could reverse. It
 * follows Source-DPOR (Abdulla et al., POPL 2014).
 */
final class PartialOrder {
  /**
   * How to have the later of two transitions come first.
   *
   * @param initials the threads that can begin such a run at the earlier one's decision
   * @param threads those of the transitions that must come before the later one, and then its own
   */
  record Reversal(Transition earlier, Transition later, int initials, List<Integer> threads) {}

  private static final int THREADS = Probe.MOST_SYSTEMATIC_THREADS;

  private final int firstNewDepth;
  private final List<Transition> transitions = new ArrayList<>();
  private final int[][] clocks = new int[THREADS][THREADS];
  private final Map<Integer, Decision> blocked = new TreeMap<>();
  private final List<Reversal> reversals = new ArrayList<>();

  /** Earlier runs have had the decisions before {@code firstNewDepth}, and so their races. */
  PartialOrder(List<Decision> decisions, int firstNewDepth, HiddenConflicts hidden) {
    this.firstNewDepth = firstNewDepth;
    int depth = 0;
    for (Decision decision : decisions) {
      switch (decision.kind()) {
        case THREAD -> {
          blocked.remove(decision.taken());
          Transition next = place(decision, depth);
          transitions.add(next);
          clocks[next.thread()] = next.clock.clone();
        }
        case FORCED -> {
          if (!transitions.isEmpty()) {
            Transition.join(clocks[decision.taken()], transitions.getLast().clock);
          }
        }
        case BLOCKED -> blocked.put(decision.taken(), decision);
        case OPTION, END -> {}
      }
      depth += decision.isPlanned() ? 1 : 0;
      for (Step step : decision.steps()) {
        hidden.add(step, clocks[step.thread().number() % THREADS]);
      }
    }
    // A step that never got its lock could have had it before its holder.
    for (Decision waiting : blocked.values()) {
      place(waiting, Integer.MAX_VALUE);
    }
  }

  List<Reversal> reversals() {
    return reversals;
  }

  /** How many threads were left waiting for a lock or its like. */
  int blockedCount() {
    return blocked.size();
  }

  private Transition place(Decision decision, int depth) {
    Transition next = new Transition(decision, depth, clocks[decision.taken()]);
    boolean waits = decision.has(Probe.FOOTPRINT_WAITS);
    if (waits && depth >= firstNewDepth) {
      reverseWait(next);
    }
    for (int index = transitions.size() - 1;
        index >= 0 && !decision.footprint().isEmpty();
        index--) {
      Transition earlier = transitions.get(index);
      if (!earlier.isKnownTo(next.clock) && earlier.conflictsWith(next)) {
        if (!waits && depth >= firstNewDepth) {
          reverse(index, next);
        }
        Transition.join(next.clock, earlier.clock);
      }
    }
    return next;
  }

  /** A wait cannot end before the release that ends it, but may before the acquisition. */
  private void reverseWait(Transition wait) {
    Decision.Touch object = wait.decision.footprint().getFirst();
    for (int index = transitions.size() - 1; index >= 0; index--) {
      Transition earlier = transitions.get(index);
      for (Decision.Touch touch : earlier.decision.footprint()) {
        if (!touch.conflictsWith(object) || touch.has(Probe.FOOTPRINT_TAKEN)) {
          continue;
        }
        if (!earlier.isKnownTo(wait.arrival)) {
          reverse(index, wait);
        }
        if (touch.has(Probe.FOOTPRINT_TAKES)) {
          return;
        }
      }
    }
  }

  private void reverse(int index, Transition later) {
    Transition earlier = transitions.get(index);
    List<Integer> threads = new ArrayList<>();
    Map<Integer, Transition> firsts = new HashMap<>();
    int initials = 0;
    boolean isLaterInitial = true;
    for (Transition between : transitions.subList(index + 1, transitions.size())) {
      if (earlier.isKnownTo(between.clock)) {
        continue;
      }
      if (firsts.values().stream().noneMatch(first -> first.isKnownTo(between.clock))) {
        initials |= 1 << between.thread();
      }
      firsts.putIfAbsent(between.thread(), between);
      threads.add(between.thread());
      isLaterInitial &= !between.isKnownTo(later.arrival) && !later.mayConflictWith(between);
    }
    threads.add(later.thread());
    reversals.add(
        new Reversal(
            earlier, later, initials | (isLaterInitial ? 1 << later.thread() : 0), threads));
  }
}

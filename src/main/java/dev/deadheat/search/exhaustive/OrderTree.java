package dev.deadheat.search.exhaustive;

import dev.deadheat.model.plan.Policy;
import dev.deadheat.model.probe.Probe;
import dev.deadheat.model.run.Decision;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * A depth-first search of the tree of decisions, of which it keeps one path. With no bound, a
 * thread is tried only where a race calls for it. With one, every thread is tried that the bound
 * allows: the reduction would lose runs within it.
 */
final class OrderTree {
  static final int NO_BOUND = -1;

  private static final int THREADS = (1 << Probe.MOST_SYSTEMATIC_THREADS) - 1;

  private static final class Node {
    final Decision first;

    /** Of the path above it. */
    final int preemptions;

    /** The one whose going on would be no preemption, as a set. */
    final int free;

    final Map<Integer, List<Integer>> hints = new HashMap<>(0);
    int taken;
    int wanted;
    int done;

    Node(Decision first, int preemptions, int free) {
      this.first = first;
      this.preemptions = preemptions;
      this.free = free;
      taken = first.taken();
      wanted = 1 << taken;
    }

    boolean isOption() {
      return first.kind() == Decision.Kind.OPTION;
    }

    int left() {
      return wanted & ~done & ~(1 << taken) & ~(isOption() ? 0 : first.asleep());
    }

    int cost() {
      return preemptions + ((free >> taken & 1) == 0 ? 1 : 0);
    }
  }

  private final int bound;
  private final List<Node> path = new ArrayList<>();
  private long runs;

  /** The bound counts preemptions, and choices other than the default. */
  OrderTree(int bound) {
    this.bound = bound;
  }

  int bound() {
    return bound;
  }

  long runs() {
    return runs;
  }

  /** Of the run that was last planned: where it leaves the runs before it. */
  int firstNewDepth() {
    return Math.max(0, path.size() - 1);
  }

  /** Adds a run of the last plan. Returns false if it did not repeat the decisions of that. */
  boolean add(List<Decision> decisions) {
    List<Decision> planned = decisions.stream().filter(Decision::isPlanned).toList();
    if (planned.size() < path.size()) {
      return false;
    }
    int lastThread = 0;
    for (int depth = 0; depth < planned.size(); depth++) {
      Decision decision = planned.get(depth);
      if (depth == path.size()) {
        path.add(nodeFor(decision, lastThread));
      } else if (!repeats(decision, path.get(depth))) {
        return false;
      }
      lastThread = decision.kind() == Decision.Kind.THREAD ? decision.taken() : lastThread;
    }
    runs++;
    return true;
  }

  private static boolean repeats(Decision decision, Node node) {
    return decision.taken() == node.taken
        && decision.open() == node.first.open()
        && (node.taken != node.first.taken() || decision.site().equals(node.first.site()));
  }

  private Node nodeFor(Decision decision, int lastThread) {
    boolean isOption = decision.kind() == Decision.Kind.OPTION;
    int free = isOption ? 1 : (decision.open() >> lastThread & 1) == 1 ? 1 << lastThread : -1;
    Node node = new Node(decision, path.isEmpty() ? 0 : path.getLast().cost(), free);
    if (bound != NO_BOUND) {
      node.wanted |= decision.open() & (node.preemptions < bound ? -1 : free);
    } else if (isOption) {
      node.wanted |= decision.open();
    }
    return node;
  }

  /** Sees to it that some run will have the later transition before the earlier. */
  void cover(PartialOrder.Reversal reversal) {
    Node node = path.get(reversal.earlier().depth);
    int possible = reversal.initials() & node.first.open();
    if (bound != NO_BOUND
        || possible == 0
        || (possible & (node.wanted | node.first.asleep())) != 0) {
      return;
    }
    int first = reversal.threads().getFirst();
    if ((possible >> first & 1) == 1) {
      node.wanted |= 1 << first;
      node.hints.put(first, reversal.threads().subList(1, reversal.threads().size()));
    } else {
      node.wanted |= Integer.lowestOneBit(possible);
    }
  }

  /**
   * The last transition has ended the run, so another run must leave it out: for a thread that had
   * more to do, or to let those that wait show their deadlock.
   */
  void postponeLast(boolean mayBeDeadlocked) {
    Node node = path.reversed().stream().filter(each -> !each.isOption()).findFirst().orElseThrow();
    int others = node.first.open() & ~node.first.asleep() & ~node.done & ~(1 << node.taken);
    if (others == 0 && mayBeDeadlocked) {
      node.wanted |= 1 << Probe.NO_THREAD;
    } else if (bound == NO_BOUND && node.left() == 0) {
      node.wanted |= Integer.lowestOneBit(others);
    }
  }

  /** The path as far as this depth, and then those threads. It is no part of the search. */
  Policy.Decisions detour(int depth, List<Integer> threads) {
    return new Policy.Decisions(
        path.subList(0, depth).stream().map(node -> node.taken).toList(), threads);
  }

  /** Moves on to the next run. Empty once all have been made. */
  Optional<Policy.Decisions> next() {
    if (runs == 0) {
      return Optional.of(Policy.Decisions.NONE);
    }
    while (!path.isEmpty() && path.getLast().left() == 0) {
      path.removeLast();
    }
    if (path.isEmpty()) {
      return Optional.empty();
    }
    Node last = path.getLast();
    int next = Integer.numberOfTrailingZeros(last.left());
    last.done |= 1 << last.taken;
    last.taken = next;
    List<Integer> planned = new ArrayList<>(path.size());
    for (Node node : path) {
      int asleep = bound == NO_BOUND && !node.isOption() ? node.done & THREADS : 0;
      planned.add(node.taken | asleep << Probe.ASLEEP_SHIFT);
    }
    return Optional.of(new Policy.Decisions(planned, last.hints.getOrDefault(next, List.of())));
  }

  /** Of all its runs, if each branch is as large as those beside it (Knuth's estimate). */
  double estimatedRuns() {
    double width = 1;
    double share = 0;
    for (Node node : path) {
      int done = Integer.bitCount(node.done);
      width /= done + 1 + Integer.bitCount(node.left());
      share += done * width;
    }
    return Math.max(runs / (share + width), bound == NO_BOUND ? extrapolatedRuns() : 0);
  }

  /** The reduction finds the branches near the root last, so they are taken to be like the rest. */
  private double extrapolatedRuns() {
    List<Node> contested =
        path.stream().filter(node -> Integer.bitCount(node.first.open()) > 1).toList();
    long searched = contested.stream().dropWhile(node -> node.done == 0).count();
    return Math.pow((double) runs, contested.size() / Math.max(1.0, (double) searched));
  }
}

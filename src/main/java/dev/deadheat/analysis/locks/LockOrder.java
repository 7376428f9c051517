package dev.deadheat.analysis.locks;

import dev.deadheat.analysis.races.Access;
import dev.deadheat.model.run.Step;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Which locks one run took while holding which. */
public final class LockOrder {
  private static final int MOST_EDGES = 100_000;
  private static final int MOST_THREADS_AN_EDGE = 4;
  private static final int MOST_CYCLES = 32;
  private static final int LONGEST_CYCLE = 64;

  /** Edges looked at in the search, whose cost could otherwise grow exponentially. */
  private static final int MOST_EFFORT = 200_000;

  private final Map<Long, Map<Long, List<Access>>> edges = new LinkedHashMap<>();
  private int edgeCount;
  private int effort;

  public void add(Access acquisition) {
    long wanted = acquisition.step().address();
    if (!acquisition.step().canBeHeld() || HeldLock.find(acquisition.held(), wanted) != null) {
      return;
    }
    for (HeldLock lock = acquisition.held();
        lock != null && edgeCount < MOST_EDGES;
        lock = lock.outer()) {
      List<Access> known =
          edges
              .computeIfAbsent(lock.address(), _ -> new LinkedHashMap<>())
              .computeIfAbsent(wanted, _ -> new ArrayList<>());
      if (known.size() < MOST_THREADS_AN_EDGE && known.stream().noneMatch(acquisition::isLike)) {
        known.add(acquisition);
        edgeCount++;
      }
    }
  }

  /** Cycles among different threads that no outer lock keeps apart, the short ones first. */
  public List<List<Step>> cycles() {
    List<List<Step>> found = new ArrayList<>();
    for (int longest : new int[] {2, 4, LONGEST_CYCLE}) {
      for (long start : edges.keySet()) {
        extend(start, start, new ArrayList<>(), longest, found);
      }
    }
    return found;
  }

  private void extend(long start, long at, List<Access> path, int longest, List<List<Step>> found) {
    for (var edge : edges.getOrDefault(at, Map.of()).entrySet()) {
      for (Access next : edge.getValue()) {
        if (++effort > MOST_EFFORT || found.size() >= MOST_CYCLES) {
          return;
        }
        // Each cycle is found once, from its lowest lock.
        if (edge.getKey() < start
            || !path.stream().allMatch(earlier -> canCoexist(earlier, next))) {
          continue;
        }
        path.add(next);
        if (edge.getKey() == start) {
          List<Step> cycle = path.stream().map(Access::step).toList();
          if (!found.contains(cycle)) {
            found.add(cycle);
          }
        } else if (path.size() < longest) {
          extend(start, edge.getKey(), path, longest, found);
        }
        path.removeLast();
      }
    }
  }

  private static boolean canCoexist(Access a, Access b) {
    return a.thread() != b.thread() && HeldLock.shared(a.held(), b.held()) == null;
  }
}

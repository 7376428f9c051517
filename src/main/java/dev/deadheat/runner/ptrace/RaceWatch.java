package dev.deadheat.runner.ptrace;

import dev.deadheat.model.plan.Site;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * Sees two threads stopped before the two sides of a race. Where the order does not bring them
 * together, each thread that comes to a side waits a while for another, as in DataCollider.
 */
final class RaceWatch {
  private record Arrival(Site site, List<PendingAccess> touches) {}

  private final Set<Site> sides;

  /** The longest waiting first. */
  private final Map<Task, Arrival> arrivals = new LinkedHashMap<>();

  private final Set<Task> waiting = new LinkedHashSet<>();

  RaceWatch(Set<Site> sides) {
    this.sides = sides;
  }

  /** Returns the thread that this one meets, if any. */
  Optional<Task> arrive(Task task, Site site, List<PendingAccess> touches, boolean shouldWait) {
    Optional<Task> met =
        arrivals.entrySet().stream()
            .filter(other -> other.getKey().tid != task.tid)
            .filter(other -> sides.size() == 1 || !other.getValue().site().equals(site))
            .filter(other -> conflict(other.getValue().touches(), touches))
            .map(Map.Entry::getKey)
            .findFirst();
    // An update is both sides at once, and either is as good as the other.
    arrivals.merge(task, new Arrival(site, touches), (_, _) -> new Arrival(Site.UNKNOWN, touches));
    if (shouldWait) {
      waiting.add(task);
    }
    return met;
  }

  private static boolean conflict(List<PendingAccess> some, List<PendingAccess> others) {
    return some.stream()
        .anyMatch(
            touch ->
                others.stream()
                    .anyMatch(
                        other -> touch.overlaps(other) && (touch.isWrite() || other.isWrite())));
  }

  boolean holds(Task task) {
    return waiting.contains(task);
  }

  boolean holdsAny() {
    return !waiting.isEmpty();
  }

  void releaseOne() {
    waiting.remove(waiting.iterator().next());
  }

  void leave(Task task) {
    arrivals.remove(task);
    waiting.remove(task);
  }
}

package dev.deadheat.binary.locks;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;

/**
 * Gives each lock function its unlock function, and drops those that have none. As in RAProducer,
 * that is the function which half of the lock's users call next on the same lock. A library's locks
 * may have no users in their file; theirs is a neighbour that undoes what the lock did.
 */
final class GlobalStage {
  /** How many functions away an unlock may lie, not counting other lock functions. */
  private static final int NEIGHBOURS_AFTER = 4;

  private static final int NEIGHBOURS_BEFORE = 2;

  /** Bounds the search among many lock functions in a row. */
  private static final int FARTHEST = 16;

  private final NavigableSet<Long> entries;
  private final Survey survey;
  private final Usage usage;

  /** For each unlock that users confirm, how its locks are taken. */
  private final Map<Long, List<Acquisition>> confirmed = new HashMap<>();

  GlobalStage(FunctionTable table, Survey survey) {
    entries = table.byEntry().navigableKeySet();
    this.survey = survey;
    usage = survey.usage();
  }

  List<LockPair> pair() {
    List<Long> locks = survey.lockFunctions();
    Map<Long, Long> unlocks = new TreeMap<>();
    for (long lock : locks) {
      Optional<Long> unlock = byUse(lock);
      if (unlock.isPresent()) {
        unlocks.put(lock, unlock.get());
        confirmed.computeIfAbsent(unlock.get(), _ -> new ArrayList<>()).add(taken(lock));
      }
    }
    for (long lock : locks) {
      if (!unlocks.containsKey(lock) && !usage.isSlowPath(lock)) {
        byShape(lock).ifPresent(unlock -> unlocks.put(lock, unlock));
      }
    }
    return unlocks.entrySet().stream()
        .map(pair -> new LockPair(pair.getKey(), pair.getValue(), taken(pair.getKey()).kind()))
        .toList();
  }

  private Acquisition taken(long lock) {
    return survey.summary(lock).held().getFirst();
  }

  private Optional<Long> byUse(long lock) {
    return Usage.majority(usage.votes(lock))
        .filter(unlock -> survey.summary(unlock).isBrief())
        .findFirst();
  }

  private Optional<Long> byShape(long lock) {
    Acquisition taken = taken(lock);
    List<Long> near = new ArrayList<>(nearest(entries.tailSet(lock, false), NEIGHBOURS_AFTER));
    near.addAll(nearest(entries.headSet(lock, false).descendingSet(), NEIGHBOURS_BEFORE));
    Stream<Long> twinsUnlocks =
        Stream.concat(nearest(entries.tailSet(lock, false), FARTHEST).stream(), near.stream())
            .filter(other -> servesTwin(other, taken));
    return Optional.ofNullable(entries.higher(lock))
        .filter(next -> near.contains(next) && undoes(next, taken))
        .or(twinsUnlocks::findFirst)
        .or(() -> near.stream().filter(other -> undoes(other, taken)).findFirst());
  }

  private List<Long> nearest(Set<Long> candidates, int count) {
    return candidates.stream()
        .limit(FARTHEST)
        .filter(entry -> survey.summary(entry).isBrief())
        .limit(count)
        .toList();
  }

  /** A variant with a timeout is taken just like the plain lock, whose unlock may be confirmed. */
  private boolean servesTwin(long unlock, Acquisition taken) {
    return confirmed.getOrDefault(unlock, List.of()).stream()
        .anyMatch(
            twin ->
                twin.kind() == taken.kind()
                    && twin.word().equals(taken.word())
                    && twin.handOver().equals(taken.handOver())
                    && twin.atomic().kind() == taken.atomic().kind()
                    && twin.atomic().step() == taken.atomic().step());
  }

  private boolean undoes(long unlock, Acquisition taken) {
    List<Access> accesses = survey.summary(unlock).accesses();
    // A try-lock, too, may take back what it did.
    return accesses.stream().anyMatch(taken::isUndoneBy)
        && accesses.stream()
            .filter(access -> access.word().equals(taken.word()) && access.isAttempt())
            .allMatch(taken::isUndoneBy);
  }
}

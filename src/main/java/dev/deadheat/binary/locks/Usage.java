package dev.deadheat.binary.locks;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.IntPredicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** How the file's own code uses its lock functions: the evidence for RAProducer's global stage. */
final class Usage {
  private final Map<Long, Integer> usesAsSlowPath = new HashMap<>();
  private final Map<Long, List<Set<Long>>> votes = new HashMap<>();
  private final Map<Long, Set<Long>> attemptsBefore = new HashMap<>();

  /** Each calling function counts once for a lock, however many calls it makes. */
  void note(FlowGraph graph, Effects effects, LocalStage local, Summary summary) {
    Set<Integer> tries =
        local.ownAcquisitions().stream().map(Acquisition::node).collect(Collectors.toSet());
    Map<Long, Set<Long>> called = new HashMap<>();
    Set<Long> slowPaths = new HashSet<>();
    for (Acquisition taken : effects.calleeAcquisitions()) {
      long lock = graph.node(taken.node()).callee();
      IntPredicate writesLock = node -> effects.has(node, taken::isChangedBy);
      if (graph.before(List.of(taken.node()), writesLock).keySet().stream()
          .anyMatch(node -> tries.contains(node) && writesLock.test(node))) {
        slowPaths.add(lock);
      }
      if (summary.held().isEmpty()) {
        called.computeIfAbsent(lock, _ -> new HashSet<>()).addAll(releasers(graph, effects, taken));
      }
    }
    slowPaths.forEach(lock -> usesAsSlowPath.merge(lock, 1, Integer::sum));
    called.forEach(
        (lock, unlocks) -> votes.computeIfAbsent(lock, _ -> new ArrayList<>()).add(unlocks));
    for (Access attempt : effects.all().filter(Access::isAttempt).toList()) {
      if (attempt.isSeen() && !effects.testsOf(attempt.node()).isEmpty()) {
        Acquisition tried = Acquisition.onItsWord(LockKind.TEST_AND_SET, attempt);
        for (long unlock : releasers(graph, effects, tried)) {
          attemptsBefore.computeIfAbsent(unlock, _ -> new HashSet<>()).add(attempt.instruction());
        }
      }
    }
  }

  /** Whether callers mostly try the lock themselves before they call this. */
  boolean isSlowPath(long lock) {
    return 2 * usesAsSlowPath.getOrDefault(lock, 0) > votes(lock).size();
  }

  /** For each caller that does not merely wrap the lock, what it next calls to write its word. */
  List<Set<Long>> votes(long lock) {
    return votes.getOrDefault(lock, List.of());
  }

  /** The functions that at least half of the votes name, the most named first. */
  static Stream<Long> majority(List<Set<Long>> votes) {
    Map<Long, Integer> counts = new TreeMap<>();
    votes.forEach(vote -> vote.forEach(unlock -> counts.merge(unlock, 1, Integer::sum)));
    return counts.entrySet().stream()
        .filter(count -> 2 * count.getValue() >= votes.size())
        .sorted(Map.Entry.comparingByValue(Comparator.reverseOrder()))
        .map(Map.Entry::getKey);
  }

  /** The atomics that are tried once on a word which this function is then called to write. */
  Set<Long> attemptsBefore(long unlock) {
    return attemptsBefore.getOrDefault(unlock, Set.of());
  }

  private static List<Long> releasers(FlowGraph graph, Effects effects, Acquisition taken) {
    IntPredicate writesLock = node -> effects.has(node, taken::isChangedBy);
    return graph.after(taken.node(), writesLock).keySet().stream()
        .filter(node -> node != taken.node() && writesLock.test(node) && graph.node(node).isCall())
        .map(node -> graph.node(node).callee())
        .toList();
  }
}

package dev.deadheat.binary.locks;

import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.IntPredicate;
import java.util.stream.Collectors;

/** How the file's own code uses its lock functions: the evidence for RAProducer's global stage. */
final class Usage {
  private final Map<Long, Integer> users = new HashMap<>();
  private final Map<Long, Integer> usesAsSlowPath = new HashMap<>();
  private final Map<Long, Map<Long, Integer>> followers = new HashMap<>();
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
        (lock, unlocks) -> {
          users.merge(lock, 1, Integer::sum);
          Map<Long, Integer> counts = followers.computeIfAbsent(lock, _ -> new TreeMap<>());
          unlocks.forEach(unlock -> counts.merge(unlock, 1, Integer::sum));
        });
    noteAttempts(graph, effects);
  }

  /** The callers that do not merely wrap the lock. */
  int users(long lock) {
    return users.getOrDefault(lock, 0);
  }

  /** Whether callers mostly try the lock themselves before they call this. */
  boolean isSlowPath(long lock) {
    return 2 * usesAsSlowPath.getOrDefault(lock, 0) > users(lock);
  }

  /** The functions that are called after the lock and write its word, and by how many users. */
  Map<Long, Integer> followers(long lock) {
    return followers.getOrDefault(lock, Map.of());
  }

  /** The atomics that are tried once on a word which this function is then called to write. */
  Set<Long> attemptsBefore(long unlock) {
    return attemptsBefore.getOrDefault(unlock, Set.of());
  }

  private void noteAttempts(FlowGraph graph, Effects effects) {
    effects
        .accesses()
        .forEach(
            (node, accesses) -> {
              for (Access access : accesses) {
                if (access.isAttempt() && access.isSeen() && !effects.testsOf(node).isEmpty()) {
                  Acquisition tried =
                      new Acquisition(node, LockKind.TEST_AND_SET, access, access.word());
                  for (long unlock : releasers(graph, effects, tried)) {
                    attemptsBefore
                        .computeIfAbsent(unlock, _ -> new HashSet<>())
                        .add(access.instruction());
                  }
                }
              }
            });
  }

  private static List<Long> releasers(FlowGraph graph, Effects effects, Acquisition taken) {
    IntPredicate writesLock = node -> effects.has(node, taken::isChangedBy);
    return graph.after(taken.node(), writesLock).keySet().stream()
        .filter(node -> node != taken.node() && writesLock.test(node) && graph.node(node).isCall())
        .map(node -> graph.node(node).callee())
        .toList();
  }
}

package dev.deadheat.binary.locks;

import dev.deadheat.binary.locks.Access.Kind;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.IntPredicate;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Condenses an analysed function to its {@link Summary}, and so decides whether it is a lock. */
final class Summarizer {
  /** RAProducer's third trait: a lock has one purpose, so an uncontended call is short. */
  private static final int LONGEST_FAST_PATH = 100;

  private static final int LARGEST_WRAPPER = 150;

  /** A wrapper may also note the owner, take the time or log. */
  private static final int MOST_OTHER_CALLS = 5;

  private static final int LARGEST_PRIMITIVE = 2000;
  private static final int DEEPEST_ACCESS = 6;
  private static final int MOST_ACCESSES = 48;
  private static final int MOST_LOCKS = 8;

  private final FlowGraph graph;
  private final Effects effects;
  private final LocalStage local;

  /** Callers learn of these words through {@code held}, or else need not know of them. */
  private final Set<Expression> lockWords = new HashSet<>();

  private final Set<Expression> releasedWords = new HashSet<>();

  /** The nodes from which the function can still return. */
  private final Set<Integer> returning;

  private Summarizer(FlowGraph graph, Effects effects, LocalStage local) {
    this.graph = graph;
    this.effects = effects;
    this.local = local;
    List<Integer> exits = IntStream.range(0, graph.size()).filter(graph::isExit).boxed().toList();
    returning = new HashSet<>(graph.before(exits, _ -> false).keySet());
    returning.addAll(exits);
  }

  static Summary of(FlowGraph graph, Effects effects, LocalStage local) {
    return graph.size() > LARGEST_PRIMITIVE
        ? Summary.OPAQUE
        : new Summarizer(graph, effects, local).summarize();
  }

  private Summary summarize() {
    Map<Integer, Integer> fromEntry = new HashMap<>(graph.after(0, _ -> false));
    fromEntry.put(0, 0);
    List<Acquisition> held = held(fromEntry);
    Value result = effects.result();
    // The first wait on a word stands for the others.
    Set<Expression> awaited = new HashSet<>();
    List<Wait> waits =
        local.waits().stream()
            .filter(wait -> returning.contains(wait.node()) && depthOf(wait) < DEEPEST_ACCESS)
            .filter(wait -> wait.word().meansSomethingToCallers())
            .filter(wait -> !releasedWords.contains(wait.word()) && awaited.add(wait.word()))
            .limit(MOST_LOCKS)
            .toList();
    boolean isBrief =
        held.isEmpty()
            && distanceToExit(fromEntry) <= LONGEST_FAST_PATH
            && (hasOwnAtomic() || doesLittleElse());
    return new Summary(accesses(result), waits, held, result, isBrief);
  }

  private int depthOf(Wait wait) {
    return effects.at(wait.node()).stream().mapToInt(Access::depth).min().orElse(0);
  }

  private List<Acquisition> held(Map<Integer, Integer> fromEntry) {
    Map<Expression, List<Acquisition>> byWord = new LinkedHashMap<>();
    Stream.concat(local.ownAcquisitions().stream(), effects.calleeAcquisitions().stream())
        .sorted(
            Comparator.comparingInt(taken -> fromEntry.getOrDefault(taken.node(), graph.size())))
        .forEach(taken -> byWord.computeIfAbsent(taken.word(), _ -> new ArrayList<>()).add(taken));
    Set<Acquisition> own = new HashSet<>(local.ownAcquisitions());
    boolean isWrapper = doesLittleElse();
    List<Acquisition> held = new ArrayList<>();
    for (List<Acquisition> ways : byWord.values()) {
      Acquisition first = ways.getFirst();
      lockWords.addAll(List.of(first.word(), first.handOver()));
      if (releases(ways)) {
        releasedWords.addAll(List.of(first.word(), first.handOver()));
      } else if (first.word().meansSomethingToCallers()
          && held.size() < MOST_LOCKS
          && held.stream().noneMatch(earlier -> earlier.hasOtherField(first.word()))
          && (isWrapper || ways.stream().anyMatch(own::contains))) {
        ways.stream().filter(taken -> keeps(taken, fromEntry)).findFirst().ifPresent(held::add);
      }
    }
    return held;
  }

  private boolean hasOwnAtomic() {
    return returning.stream().anyMatch(node -> graph.node(node).isAtomic());
  }

  private boolean doesLittleElse() {
    long otherCalls =
        returning.stream().filter(node -> graph.node(node).isCall()).count()
            - effects.calleeAcquisitions().stream().map(Acquisition::node).distinct().count();
    return returning.size() <= LARGEST_WRAPPER && otherCalls <= MOST_OTHER_CALLS;
  }

  /**
   * Whether the function gives the lock back on some path, or was entered with it. Asking for every
   * path would make a lock of each function that releases only at the outermost level.
   */
  private boolean releases(List<Acquisition> ways) {
    Set<Integer> taking = ways.stream().map(Acquisition::node).collect(Collectors.toSet());
    Set<Integer> beforeTaking =
        taking.contains(0) ? Set.of() : graph.after(0, taking::contains).keySet();
    for (int node : effects.accessingNodes()) {
      if (!taking.contains(node)
          && (effects.has(node, ways.getFirst()::mayBeUndoneBy) || movesOn(node, ways))) {
        boolean returnsWithout =
            graph.isExit(node)
                || graph.after(node, taking::contains).keySet().stream()
                    .anyMatch(later -> graph.isExit(later) && !taking.contains(later));
        if (returnsWithout || node == 0 || beforeTaking.contains(node)) {
          return true;
        }
      }
    }
    return false;
  }

  /** A once-flag is taken like a lock, but then set to a state that no acquisition sets. */
  private boolean movesOn(int node, List<Acquisition> ways) {
    return ways.getFirst().kind() == LockKind.TEST_AND_SET
        && effects.testsOf(node).isEmpty()
        && effects.has(
            node,
            access ->
                ways.getFirst().isChangedBy(access)
                    && (access.kind() == Kind.STORE || access.kind() == Kind.SWAP)
                    && access.stored().isConstant()
                    && ways.stream()
                        .noneMatch(way -> way.atomic().stored().equals(access.stored())));
  }

  /** Whether a short path leads from the entry through the acquisition to a return. */
  private boolean keeps(Acquisition taken, Map<Integer, Integer> fromEntry) {
    IntPredicate mayRelease = node -> effects.has(node, taken::isChangedBy);
    Map<Integer, Integer> onward = new HashMap<>(graph.after(taken.node(), mayRelease));
    onward.keySet().removeIf(mayRelease::test);
    onward.put(taken.node(), 0);
    return fromEntry.getOrDefault(taken.node(), graph.size()) + distanceToExit(onward)
        <= LONGEST_FAST_PATH;
  }

  private int distanceToExit(Map<Integer, Integer> distances) {
    return distances.entrySet().stream()
        .filter(reached -> graph.isExit(reached.getKey()))
        .mapToInt(Map.Entry::getValue)
        .min()
        .orElse(LARGEST_PRIMITIVE);
  }

  private List<Access> accesses(Value result) {
    // What was read reaches the caller as the result, or through a pointer argument.
    Set<Integer> handedBack = new HashSet<>(result.origins().reads());
    effects
        .all()
        .filter(
            access -> access.kind() == Kind.STORE && access.word().term() instanceof Term.Incoming)
        .forEach(store -> handedBack.addAll(store.operand().origins().reads()));
    Set<List<Object>> listed = new HashSet<>();
    return effects
        .all()
        .filter(access -> returning.contains(access.node()))
        .map(access -> access.passedUp(handedBack.contains(access.node())))
        .filter(access -> (access.writes() || access.isSeen()) && access.depth() <= DEEPEST_ACCESS)
        .filter(access -> access.word().meansSomethingToCallers())
        .filter(access -> !lockWords.contains(access.word()))
        .filter(access -> listed.add(List.of(access.instruction(), access.kind(), access.word())))
        .sorted(Comparator.comparingInt(Access::depth).thenComparing(access -> !access.isAtomic()))
        .limit(MOST_ACCESSES)
        .toList();
  }
}

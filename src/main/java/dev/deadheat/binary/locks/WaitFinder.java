package dev.deadheat.binary.locks;

import com.github.icedland.iced.x86.ConditionCode;
import com.github.icedland.iced.x86.Mnemonic;
import dev.deadheat.binary.locks.Access.Kind;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;

/**
 * Finds the loops of a function that wait for another thread: they reread one address, change
 * nothing that matters, and end by what they read. An optimistic retry loop is no such loop,
 * because with no other thread about it ends at once.
 */
final class WaitFinder {
  /** RAProducer allows 50 instructions; unoptimised loops that back off or sleep need more. */
  private static final int LARGEST_LOOP = 300;

  /** How soon a compiler's loop for fetch-and-or tests its compare-and-swap, and is back at it. */
  private static final int LONGEST_EMULATION = 16;

  private final FlowGraph graph;
  private final Effects effects;
  private final Set<Expression> atomicWords = new HashSet<>();
  private final Set<Expression> freeWhenZero = new HashSet<>();
  private final Map<Integer, Integer> emulationEdges = new HashMap<>();
  private final Set<Wait> waits = new LinkedHashSet<>();

  WaitFinder(FlowGraph graph, Effects effects) {
    this.graph = graph;
    this.effects = effects;
  }

  /** Also turns each emulated fetch-and-or among the effects into that operation. */
  List<Wait> find() {
    effects.replaceAll(this::plainForm);
    effects.all().filter(Access::isAtomic).forEach(this::noteAtomic);
    waits.addAll(effects.calleeWaits());
    search(this::isProgress, _ -> true);
    // A loop on the lock word itself may also keep statistics or join a list of sleepers.
    search(
        access -> isProgress(access) && atomicWords.contains(access.word()), atomicWords::contains);
    return List.copyOf(waits);
  }

  private void noteAtomic(Access atomic) {
    atomicWords.add(atomic.word());
    if (atomic.kind() == Kind.COMPARE_AND_SWAP
        && atomic.isAttempt()
        && atomic.expected().expression().equals(Expression.ZERO)) {
      freeWhenZero.add(Expression.of(new Term.Loaded(atomic.word())));
    }
  }

  private Access plainForm(Access access) {
    if (access.depth() > 0 || !access.isOptimistic() || !access.stored().isMaskedBy(Mnemonic.OR)) {
      return access;
    }
    int node = access.node();
    for (int test : straightAfter(node)) {
      if (effects.testsOf(node).contains(test)) {
        for (int next : graph.successors(test)) {
          if (straightAfter(next).contains(node)) {
            emulationEdges.put(test, next);
            return access.as(Kind.SET_BITS);
          }
        }
      }
    }
    return access;
  }

  private List<Integer> straightAfter(int start) {
    List<Integer> run = new ArrayList<>(List.of(start));
    while (run.size() < LONGEST_EMULATION && graph.successors(run.getLast()).size() == 1) {
      run.add(graph.successors(run.getLast()).getInt(0));
    }
    return run;
  }

  private boolean isProgress(Access access) {
    boolean isPrivate =
        !access.isAtomic()
            && !atomicWords.contains(access.word())
            && (access.word().isOnStack() || access.word().contains(Term.Base.THREAD::equals));
    return access.writes() && !access.isAttempt() && !isPrivate;
  }

  private void search(Predicate<Access> breaksLoop, Predicate<Expression> mayBeAwaited) {
    DepthFirst.EdgeFilter idle =
        (from, to) ->
            !effects.has(from, breaksLoop)
                && !findsFree(from, to)
                && emulationEdges.getOrDefault(from, -1) != to;
    for (Set<Integer> loop : graph.loops(idle)) {
      if (loop.size() <= LARGEST_LOOP) {
        for (int node : loop) {
          if (graph.node(node).isBranch() && leaves(node, loop)) {
            examineExit(node, loop, mayBeAwaited);
          }
        }
      }
    }
  }

  /** A loop that repeats only while the word is free, as lazy initialisation does, is no wait. */
  private boolean findsFree(int branch, int next) {
    return freeWhenZero.contains(effects.condition(branch).expression())
        && graph.isTakenOnZero(branch, next);
  }

  private boolean leaves(int branch, Set<Integer> loop) {
    return graph
        .successors(branch)
        .intStream()
        .anyMatch(next -> !loop.contains(next) && emulationEdges.getOrDefault(branch, -1) != next);
  }

  private void examineExit(int branch, Set<Integer> loop, Predicate<Expression> mayBeAwaited) {
    Origins condition = effects.condition(branch).origins();
    if (condition.all().stream()
        .anyMatch(
            origin -> origin instanceof Origins.Counter(int header) && loop.contains(header))) {
      return;
    }
    int test = graph.node(branch).instruction().getConditionCode();
    boolean testsEquality = test == ConditionCode.E || test == ConditionCode.NE;
    for (int read : condition.reads()) {
      for (Access access : loop.contains(read) ? effects.at(read) : List.<Access>of()) {
        if (access.isSeen()
            && mayBeAwaited.test(access.word())
            && !access.word().contains(term -> varies(term, loop))) {
          waits.add(new Wait(read, access.address(), condition, testsEquality));
        }
      }
    }
  }

  /** An address reached through an atomic pointer moves, as the tail of a lock-free queue does. */
  private boolean varies(Term term, Set<Integer> loop) {
    if (term instanceof Term.Loaded(Expression pointer) && atomicWords.contains(pointer)) {
      return loop.stream().anyMatch(node -> effects.has(node, use -> use.word().equals(pointer)));
    }
    return term instanceof Term.Unknown(int node, _) && loop.contains(node);
  }
}

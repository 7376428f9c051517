package dev.deadheat.binary.locks;

import com.github.icedland.iced.x86.Mnemonic;
import dev.deadheat.binary.locks.Access.Kind;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.IntPredicate;

/**
 * Decides what each atomic of one function is for. It takes a lock if what it read decides whether
 * the thread waits, or what for. A compare-and-swap that is only tried again is an optimistic
 * retry. Reference counts and running maxima never wait.
 */
final class LocalStage {
  /** The most that a queue node's flag lies behind the node's start. */
  private static final int LARGEST_QUEUE_NODE = 256;

  private static final int LONGEST_RETRY = 150;

  private final FlowGraph graph;
  private final Effects effects;
  private final List<Wait> waits;
  private final Map<Expression, List<Integer>> waitingNodes = new HashMap<>();
  private final Map<Integer, List<Wait>> waitsByNode = new HashMap<>();
  private final List<Acquisition> own = new ArrayList<>();
  private final Set<Long> retries = new HashSet<>();

  LocalStage(FlowGraph graph, Effects effects) {
    this.graph = graph;
    this.effects = effects;
    waits = WaitFinder.in(graph, effects);
    for (Wait wait : waits) {
      waitingNodes.computeIfAbsent(wait.word(), _ -> new ArrayList<>()).add(wait.node());
      waitsByNode.computeIfAbsent(wait.node(), _ -> new ArrayList<>()).add(wait);
    }
    effects
        .accesses()
        .forEach((node, accesses) -> accesses.forEach(access -> classify(node, access)));
  }

  List<Wait> waits() {
    return waits;
  }

  /**
   * The acquisitions that the function puts together itself, and not by calling a lock function.
   */
  List<Acquisition> ownAcquisitions() {
    return own;
  }

  Set<Long> retries() {
    return retries;
  }

  private void classify(int node, Access access) {
    if (!access.isAtomic() || !access.isSeen()) {
      return;
    }
    Optional<Acquisition> taken =
        waits.isEmpty()
            ? Optional.empty()
            : takesPlaceInLine(node, access).or(() -> competes(node, access));
    taken.ifPresent(own::add);
    if (taken.isEmpty() && isRetried(node, access)) {
      retries.add(access.instruction());
    }
  }

  /** Ticket and queue locks: the atomic always succeeds, and says what to wait for. */
  private Optional<Acquisition> takesPlaceInLine(int node, Access access) {
    boolean drawsTicket = access.step() > 0;
    boolean joinsQueue = access.kind() == Kind.SWAP && !access.isAttempt() && !access.storesZero();
    boolean mayJoin = joinsQueue || (access.kind() == Kind.SWAP && isPointer(access.operand()));
    if (!drawsTicket && !mayJoin) {
      return Optional.empty();
    }
    for (int later : graph.after(node, other -> other == node).keySet()) {
      for (Wait wait : waitsByNode.getOrDefault(later, List.of())) {
        if (drawsTicket && awaitsTicket(wait, node, access)) {
          return Optional.of(new Acquisition(node, LockKind.TICKET, access, wait.word()));
        }
        if (mayJoin && !wait.word().equals(access.word())) {
          Expression mine = access.operand().expression();
          if (isFieldOf(wait.word(), mine) && !effects.testsOf(node).isEmpty()) {
            return Optional.of(new Acquisition(node, LockKind.QUEUE, access, access.word()));
          }
          if (isFieldOf(wait.word(), Expression.of(new Term.Loaded(access.word())))) {
            // It watches its predecessor's node, so its successor watches the same field of its
            // own.
            return Optional.of(
                new Acquisition(node, LockKind.QUEUE, access, mine.plus(wait.word().offset())));
          }
        }
      }
    }
    return Optional.empty();
  }

  /** A constant can be the address of a global node. */
  private static boolean isPointer(Value value) {
    return value.expression().isConstant() && value.expression().offset() > LARGEST_QUEUE_NODE;
  }

  private static boolean awaitsTicket(Wait wait, int node, Access access) {
    return wait.testsEquality()
        && wait.condition().hasRead(node)
        && wait.word().term().equals(access.word().term())
        && (access.kind() == Kind.ADD || !wait.word().equals(access.word()));
  }

  private static boolean isFieldOf(Expression field, Expression object) {
    long offset = field.offset() - object.offset();
    return field.term().equals(object.term()) && offset >= 0 && offset < LARGEST_QUEUE_NODE;
  }

  /** All other locks: if the atomic finds the word taken, the thread waits on that word. */
  private Optional<Acquisition> competes(int node, Access access) {
    List<Integer> waiting = waitingNodes.get(access.word());
    if (waiting == null || effects.testsOf(node).isEmpty() || !mayTake(access)) {
      return Optional.empty();
    }
    LockKind kind = access.step() == 0 ? LockKind.TEST_AND_SET : LockKind.COUNTING;
    Acquisition taken = new Acquisition(node, kind, access, access.word());
    IntPredicate ends =
        other -> effects.has(other, taken::isUndoneBy) && (other != node || !access.isAttempt());
    Set<Integer> leadToWait = new HashSet<>(waiting);
    graph.before(waiting, ends).keySet().stream()
        .filter(other -> !ends.test(other))
        .forEach(leadToWait::add);
    for (int test : effects.testsOf(node)) {
      long waitingSides = graph.successors(test).intStream().filter(leadToWait::contains).count();
      // After an unlock in a loop, both sides lead to the next round's wait.
      if (waitingSides == 1
          || (waitingSides == 2 && access.isAttempt())
          || backsOff(test, taken, waiting)) {
        return Optional.of(taken);
      }
    }
    return Optional.empty();
  }

  /** A reader that meets a writer may take its count back, and then go straight to the wait. */
  private boolean backsOff(int test, Acquisition taken, List<Integer> waiting) {
    if (taken.kind() != LockKind.COUNTING || taken.atomic().kind() != Kind.ADD) {
      return false;
    }
    IntPredicate doesOtherWork =
        other ->
            graph.node(other).isBranch()
                || effects.has(other, access -> access.writes() && !taken.isUndoneBy(access));
    Set<Integer> next = graph.after(test, doesOtherWork).keySet();
    return waiting.stream().anyMatch(next::contains)
        && next.stream().anyMatch(other -> effects.has(other, taken::isUndoneBy));
  }

  /** Counting down by compare-and-swap is what unlock functions and semaphores do. */
  private static boolean mayTake(Access access) {
    return switch (access.kind()) {
      case ADD -> access.step() != 0;
      case COMPARE_AND_SWAP ->
          !access.storesZero()
              && access.step() >= 0
              && !access.operand().expression().isMaskedBy(Mnemonic.AND);
      default -> access.isAttempt();
    };
  }

  private boolean isRetried(int node, Access access) {
    if (access.kind() != Kind.COMPARE_AND_SWAP && access.kind() != Kind.SET_BITS) {
      return false;
    }
    boolean isEmulated =
        access.kind() == Kind.SET_BITS
            && !access.expected().equals(Value.ZERO)
            && access.depth() == 0;
    boolean startsFromRead =
        access.kind() == Kind.COMPARE_AND_SWAP
            && !access.expected().origins().and(access.address().origins()).reads().isEmpty();
    return isEmulated
        || (startsFromRead
            && !effects.testsOf(node).isEmpty()
            && graph.after(node, _ -> false).getOrDefault(node, Integer.MAX_VALUE)
                <= LONGEST_RETRY);
  }
}

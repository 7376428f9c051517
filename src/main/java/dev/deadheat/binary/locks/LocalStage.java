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
  private static final int LONGEST_BACK_OFF = 40;

  private final FlowGraph graph;
  private final Effects effects;
  private final List<Wait> waits;
  private final Map<Expression, List<Integer>> waitingNodes = new HashMap<>();
  private final Map<Integer, List<Wait>> waitsByNode = new HashMap<>();
  private final List<Acquisition> own = new ArrayList<>();
  private final Set<Long> retries = new HashSet<>();
  private final Map<Acquisition, LockProtocol> linesJoined = new HashMap<>();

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

  LockProtocol protocolOf(Acquisition own) {
    return linesJoined.getOrDefault(own, LockProtocol.onItsWord(own.kind()));
  }

  Set<Long> retries() {
    return retries;
  }

  private void classify(int node, Access access) {
    if (!access.isAtomic()) {
      return;
    }
    Optional<Acquisition> taken = waits.isEmpty() ? Optional.empty() : acquisition(node, access);
    taken.ifPresent(own::add);
    if (taken.isEmpty() && access.isSeen() && isRetried(node, access)) {
      retries.add(access.instruction());
    }
  }

  private Optional<Acquisition> acquisition(int node, Access access) {
    return access.isSeen()
        ? takesPlaceInLine(node, access)
            .or(() -> competes(node, access))
            .or(() -> backsOff(node, access))
        : backsOff(node, access);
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
          return inLine(
              new Acquisition(node, LockKind.TICKET, access, wait.word()),
              LockProtocol.Base.WORD,
              wait.word().offset() - access.word().offset());
        }
        if (mayJoin && !wait.word().equals(access.word())) {
          Expression mine = access.operand().expression();
          if (isFieldOf(wait.word(), mine) && !effects.testsOf(node).isEmpty()) {
            return inLine(
                new Acquisition(node, LockKind.QUEUE, access, access.word()),
                LockProtocol.Base.OWN_NODE,
                wait.word().offset() - mine.offset());
          }
          if (isFieldOf(wait.word(), Expression.of(new Term.Loaded(access.word())))) {
            // It watches its predecessor's node, so its successor watches the same field of its
            // own.
            return inLine(
                new Acquisition(node, LockKind.QUEUE, access, mine.plus(wait.word().offset())),
                LockProtocol.Base.NODE_AHEAD,
                wait.word().offset());
          }
        }
      }
    }
    return Optional.empty();
  }

  private Optional<Acquisition> inLine(Acquisition taken, LockProtocol.Base base, long offset) {
    linesJoined.put(taken, new LockProtocol(taken.kind(), base, offset));
    return Optional.of(taken);
  }

  /** A constant can be the address of a global node. */
  private static boolean isPointer(Value value) {
    return value.expression().isConstant() && value.expression().offset() > LARGEST_QUEUE_NODE;
  }

  private boolean awaitsTicket(Wait wait, int node, Access access) {
    return wait.testsEquality()
        && wait.condition().hasRead(node)
        && wait.word().term().equals(access.word().term())
        && (access.kind() == Kind.ADD || !drawsAfter(wait, node));
  }

  /** A bounded queue first waits for room, and then claims its place by compare-and-swap. */
  private boolean drawsAfter(Wait wait, int draw) {
    IntPredicate serves =
        node -> effects.has(node, access -> access.writes() && access.word().equals(wait.word()));
    return wait.node() == draw || graph.after(wait.node(), serves).containsKey(draw);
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
    boolean marks = access.isAttempt() || access.operand().expression().isMaskedBy(Mnemonic.OR);
    for (int test : effects.testsOf(node)) {
      long waitingSides = graph.successors(test).intStream().filter(leadToWait::contains).count();
      // After an unlock in a loop, both sides lead to the next round's wait.
      if (waitingSides == 1 || (waitingSides == 2 && marks)) {
        return Optional.of(taken);
      }
    }
    return Optional.empty();
  }

  /** A reader that counts itself in, finds a writer, counts itself out, waits and tries again. */
  private Optional<Acquisition> backsOff(int node, Access access) {
    if (access.kind() != Kind.ADD || access.step() == 0) {
      return Optional.empty();
    }
    Acquisition taken = new Acquisition(node, LockKind.COUNTING, access, access.word());
    IntPredicate writes = other -> effects.has(other, Access::writes);
    Map<Integer, Integer> next = graph.after(node, writes);
    for (int undo : next.keySet()) {
      if (next.getOrDefault(undo, 0) <= LONGEST_BACK_OFF && effects.has(undo, taken::isUndoneBy)) {
        Set<Integer> again = graph.after(undo, writes).keySet();
        // An unlock could be followed by a return; a reader that backed off must come back.
        if (again.contains(node)
            && again.stream().anyMatch(waitsByNode::containsKey)
            && again.stream()
                .allMatch(
                    other -> other == node || !(writes.test(other) || graph.node(other).isExit()))
            && next.keySet().stream()
                .anyMatch(
                    other -> other != undo && (writes.test(other) || graph.node(other).isExit()))) {
          return Optional.of(taken);
        }
      }
    }
    return Optional.empty();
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

package dev.deadheat.binary.locks;

import com.github.icedland.iced.x86.Mnemonic;
import dev.deadheat.binary.locks.Access.Kind;
import dev.deadheat.binary.locks.LockProtocol.Base;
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

  LocalStage(FlowGraph graph, Effects effects) {
    this.graph = graph;
    this.effects = effects;
    waits = new WaitFinder(graph, effects).find();
    for (Wait wait : waits) {
      waitingNodes.computeIfAbsent(wait.word(), _ -> new ArrayList<>()).add(wait.node());
      waitsByNode.computeIfAbsent(wait.node(), _ -> new ArrayList<>()).add(wait);
    }
    effects.all().filter(Access::isAtomic).forEach(this::classify);
  }

  List<Wait> waits() {
    return waits;
  }

  /** Those that the function puts together itself, and not by calling a lock function. */
  List<Acquisition> ownAcquisitions() {
    return own;
  }

  Set<Long> retries() {
    return retries;
  }

  private void classify(Access atomic) {
    Optional<Acquisition> taken = waits.isEmpty() ? Optional.empty() : acquisition(atomic);
    taken.ifPresent(own::add);
    if (taken.isEmpty() && atomic.isSeen() && isRetried(atomic)) {
      retries.add(atomic.instruction());
    }
  }

  private Optional<Acquisition> acquisition(Access atomic) {
    return atomic.isSeen()
        ? takesPlaceInLine(atomic).or(() -> competes(atomic)).or(() -> backsOff(atomic))
        : backsOff(atomic);
  }

  /** Ticket and queue locks: the atomic always succeeds, and says what to wait for. */
  private Optional<Acquisition> takesPlaceInLine(Access access) {
    boolean drawsTicket = access.step() > 0;
    boolean mayJoin =
        access.kind() == Kind.SWAP
            && (isPointer(access.stored()) || (!access.isAttempt() && !access.storesZero()));
    if (!drawsTicket && !mayJoin) {
      return Optional.empty();
    }
    for (int later : graph.after(access.node(), other -> other == access.node()).keySet()) {
      for (Wait wait : waitsByNode.getOrDefault(later, List.of())) {
        Expression awaited = wait.word();
        if (drawsTicket && awaitsTicket(wait, access)) {
          long offset = awaited.offset() - access.word().offset();
          return inLine(LockKind.TICKET, Base.WORD, offset, access, awaited);
        }
        if (mayJoin && !awaited.equals(access.word())) {
          Expression mine = access.stored();
          if (isFieldOf(awaited, mine) && !effects.testsOf(access.node()).isEmpty()) {
            long offset = awaited.offset() - mine.offset();
            return inLine(LockKind.QUEUE, Base.OWN_NODE, offset, access, access.word());
          }
          if (isFieldOf(awaited, Expression.of(new Term.Loaded(access.word())))) {
            // Its successor watches the field of its node that it watches in its predecessor's.
            long offset = awaited.offset();
            return inLine(LockKind.QUEUE, Base.NODE_AHEAD, offset, access, mine.plus(offset));
          }
        }
      }
    }
    return Optional.empty();
  }

  private static Optional<Acquisition> inLine(
      LockKind kind, Base base, long offset, Access atomic, Expression handOver) {
    return Optional.of(new Acquisition(new LockProtocol(kind, base, offset), atomic, handOver));
  }

  /** A constant can be the address of a global node. */
  private static boolean isPointer(Expression value) {
    return value.isConstant() && value.offset() > LARGEST_QUEUE_NODE;
  }

  private boolean awaitsTicket(Wait wait, Access access) {
    return wait.testsEquality()
        && wait.condition().hasRead(access.node())
        && wait.word().term().equals(access.word().term())
        && (access.kind() == Kind.ADD || !drawsAfter(wait, access.node()));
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
  private Optional<Acquisition> competes(Access access) {
    int node = access.node();
    List<Integer> waiting = waitingNodes.get(access.word());
    if (waiting == null || effects.testsOf(node).isEmpty() || !mayTake(access)) {
      return Optional.empty();
    }
    LockKind kind = access.step() == 0 ? LockKind.TEST_AND_SET : LockKind.COUNTING;
    Acquisition taken = Acquisition.onItsWord(kind, access);
    IntPredicate ends =
        other -> effects.has(other, taken::isUndoneBy) && (other != node || !access.isAttempt());
    Set<Integer> leadToWait = new HashSet<>(waiting);
    graph.before(waiting, ends).keySet().stream()
        .filter(other -> !ends.test(other))
        .forEach(leadToWait::add);
    boolean marks = access.isAttempt() || access.stored().isMaskedBy(Mnemonic.OR);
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
  private Optional<Acquisition> backsOff(Access access) {
    if (access.kind() != Kind.ADD || access.step() == 0) {
      return Optional.empty();
    }
    int node = access.node();
    Acquisition taken = Acquisition.onItsWord(LockKind.COUNTING, access);
    IntPredicate writes = other -> effects.has(other, Access::writes);
    IntPredicate goesOn = writes.or(graph::isExit);
    Map<Integer, Integer> next = graph.after(node, writes);
    for (int undo : next.keySet()) {
      if (next.getOrDefault(undo, 0) <= LONGEST_BACK_OFF && effects.has(undo, taken::isUndoneBy)) {
        Set<Integer> again = graph.after(undo, writes).keySet();
        // An unlock could be followed by a return; a reader that backed off must come back.
        if (again.contains(node)
            && again.stream().anyMatch(waitsByNode::containsKey)
            && again.stream().noneMatch(other -> other != node && goesOn.test(other))
            && next.keySet().stream().anyMatch(other -> other != undo && goesOn.test(other))) {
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
          !access.storesZero() && access.step() >= 0 && !access.stored().isMaskedBy(Mnemonic.AND);
      default -> access.isAttempt();
    };
  }

  private boolean isRetried(Access access) {
    if (access.kind() == Kind.SET_BITS) {
      // Only a loop that emulates fetch-and-or expects a value.
      return !access.expected().equals(Value.ZERO) && access.depth() == 0;
    }
    int node = access.node();
    return access.kind() == Kind.COMPARE_AND_SWAP
        && !access.expected().origins().and(access.address().origins()).reads().isEmpty()
        && !effects.testsOf(node).isEmpty()
        && graph.after(node, _ -> false).getOrDefault(node, Integer.MAX_VALUE) <= LONGEST_RETRY;
  }
}

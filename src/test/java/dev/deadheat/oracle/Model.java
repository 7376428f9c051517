package dev.deadheat.oracle;

import static dev.deadheat.oracle.State.Field.IS_STARTED;
import static dev.deadheat.oracle.State.Field.IS_WAITING;
import static dev.deadheat.oracle.State.Field.LOCKS;
import static dev.deadheat.oracle.State.Field.OLD_VALUE;
import static dev.deadheat.oracle.State.Field.POSITION;
import static dev.deadheat.oracle.State.Field.REGISTER;

import dev.deadheat.oracle.Op.Kind;
import java.util.ArrayDeque;
import java.util.BitSet;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;

/** Visits every state that some interleaving of a program reaches. It uses none of Deadheat. */
final class Model {
  enum Rules {
    /**
     * What a hunt must find: a failure ends the run at once, no wake-up is spurious, and a wait
     * times out only when nothing else can happen.
     */
    REQUIRED,
    /**
     * What a hunt may report: others may run on while a thread is about to fail, a thread may
     * survive its use of freed memory, wake-ups may be spurious, and any timed wait may time out.
     */
    POSSIBLE
  }

  private static final int MOST_STATES = 20_000;
  private static final int WRITE_LOCKED = -1;
  private static final int FREED = 1;

  private final List<List<Op>> threads;
  private final boolean hasHeartbeat;
  private final boolean isLenient;
  private final Set<Integer> unjudgedCells;
  private final Set<State> seen = new HashSet<>();
  private final Deque<State> pending = new ArrayDeque<>();
  private final Results results = new Results();
  private boolean canEnd;
  private boolean canTimeOut;

  /** Races on the {@code unjudgedCells} are left out. */
  Model(Program program, Rules rules, Set<Integer> unjudgedCells) {
    this.threads = program.threads();
    this.hasHeartbeat = program.hasHeartbeat();
    this.isLenient = rules == Rules.POSSIBLE;
    this.unjudgedCells = unjudgedCells;
    State start = new State(threads.size());
    start.set(0, IS_STARTED, 1);
    reach(start, 0);
    while (!pending.isEmpty() && seen.size() < MOST_STATES) {
      visit(pending.pop());
    }
    if (isLenient && canTimeOut && !results.failures().isEmpty()) {
      results.failures().add(Results.Failure.TIMING_ASSUMPTION);
    }
  }

  Results results() {
    return results;
  }

  /** Whether all states were visited, and some run ends well. */
  boolean isUsable() {
    return pending.isEmpty() && canEnd;
  }

  boolean canHang() {
    return results.failures().contains(Results.Failure.HANG);
  }

  private Op next(State state, int thread) {
    return threads.get(thread).get(state.get(thread, POSITION));
  }

  private void visit(State state) {
    int[] live =
        IntStream.range(0, threads.size())
            .filter(thread -> state.get(thread, IS_STARTED) == 1)
            .filter(thread -> next(state, thread).kind() != Kind.END)
            .toArray();
    boolean isStuck = IntStream.of(live).noneMatch(thread -> canGo(state, thread));
    for (int thread : live) {
      Op op = next(state, thread);
      for (int other : live) {
        if (other < thread) {
          noteRace(state, op, next(state, other));
        }
      }
      boolean canGo = canGo(state, thread);
      boolean isWake = op.kind() == Kind.WAKE || op.kind() == Kind.TIMED_WAKE;
      if (canGo || (isLenient && isWake)) {
        take(state.copy(), thread, op);
      }
      // A waiter may be signalled just too late.
      if (op.kind().isTimed() && (isLenient ? isWake || !canGo : isStuck)) {
        timeOut(state.copy(), thread);
      }
    }
    canEnd |= live.length == 0;
    boolean isSettled =
        IntStream.of(live)
            .allMatch(
                thread -> {
                  Kind kind = next(state, thread).kind();
                  return kind.isFailure() || !(canGo(state, thread) || kind.isTimed());
                });
    if (isSettled && live.length > 0) {
      noteStandstill(state, live, isStuck);
    }
  }

  /** Unless all are stuck, the others are about to fail. */
  private void noteStandstill(State state, int[] live, boolean isStuck) {
    List<Op> pending = IntStream.of(live).mapToObj(thread -> next(state, thread)).toList();
    List<Integer> blocked =
        pending.stream()
            .filter(op -> op.kind() != Kind.JOIN && !op.kind().isSpin() && !op.kind().isFailure())
            .map(Op::line)
            .toList();
    boolean polls = pending.stream().anyMatch(op -> op.kind().isSpin());
    if (IntStream.of(live).anyMatch(thread -> waitsFor(state, thread, thread, live.length))) {
      // A cycle may be reported before the bystanders have come to their waits.
      for (int chosen = 1; chosen < 1 << blocked.size(); chosen++) {
        results.addDeadlock(
            BitSet.valueOf(new long[] {chosen}).stream().mapToObj(blocked::get).toList());
      }
    } else if (isStuck) {
      // Nothing in a run shows that a heartbeat will never signal, so either name is true.
      if (polls || hasHeartbeat) {
        results.failures().add(Results.Failure.HANG);
      }
      if (!polls && (isLenient || !hasHeartbeat)) {
        results.addDeadlock(blocked);
      }
    }
  }

  /** Whether a chain of at most so many waits for locks leads from the thread to the other. */
  private boolean waitsFor(State state, int thread, int other, int links) {
    Op op = next(state, thread);
    boolean isLocking = op.kind() == Kind.LOCK || op.kind() == Kind.READ_LOCK;
    return links > 0
        && isLocking
        && !canGo(state, thread)
        && IntStream.range(0, threads.size())
            .filter(holder -> (state.get(holder, LOCKS) & bitOf(op.cell())) != 0)
            .anyMatch(holder -> holder == other || waitsFor(state, holder, other, links - 1));
  }

  private static int bitOf(int lock) {
    return 1 << (lock - Program.FIRST_MUTEX);
  }

  private void timeOut(State state, int thread) {
    canTimeOut = true;
    state.set(thread, REGISTER, 1);
    state.set(thread, IS_WAITING, 0);
    state.set(thread, POSITION, state.get(thread, POSITION) + 1);
    reach(state, thread);
  }

  private void noteRace(State state, Op a, Op b) {
    if (a.kind().isAccess()
        && b.kind().isAccess()
        && a.cell() == b.cell()
        && (writes(state, a) || writes(state, b))
        && !(a.kind().isAtomic() && b.kind().isAtomic())
        && !touchesFreed(state, a)
        && !unjudgedCells.contains(a.cell())) {
      Results.Access one = new Results.Access(a.line(), writes(state, a));
      results.races().add(new Results.Race(one, new Results.Access(b.line(), writes(state, b))));
    }
  }

  private static boolean writes(State state, Op op) {
    return switch (op.kind()) {
      case LOAD, INCREMENT_LOAD, SPIN, ATOMIC_LOAD, ATOMIC_SPIN, BLOCK_READ -> false;
      case COMPARE_AND_SWAP -> state.cell(op.cell()) == op.operand();
      default -> true;
    };
  }

  private static boolean touchesFreed(State state, Op op) {
    return op.kind().isOnBlock() && state.cell(op.cell()) == FREED;
  }

  private boolean canGo(State state, int thread) {
    Op op = next(state, thread);
    return switch (op.kind()) {
      case LOCK, TIMED_LOCK -> state.cell(op.cell()) == 0;
      case READ_LOCK -> state.cell(op.cell()) != WRITE_LOCKED;
      case SPIN, ATOMIC_SPIN, SEMAPHORE_WAIT, TIMED_SEMAPHORE_WAIT -> state.cell(op.cell()) != 0;
      case WAKE, TIMED_WAKE -> state.get(thread, IS_WAITING) == 0;
      case JOIN -> next(state, op.cell()).kind() == Kind.END;
      default -> true;
    };
  }

  private void take(State state, int thread, Op op) {
    if (op.kind().isFailure()) {
      return;
    }
    if (touchesFreed(state, op)) {
      fail(op.kind() == Kind.FREE ? "double-free" : "use-after-free", op);
      if (!isLenient) {
        return;
      }
    }
    state.set(thread, POSITION, state.get(thread, POSITION) + 1);
    apply(state, thread, op);
    int[] waiters =
        IntStream.range(0, op.kind() == Kind.SIGNAL ? threads.size() : 0)
            .filter(other -> state.get(other, IS_WAITING) == 1)
            .toArray();
    for (int waiter : waiters) {
      State woken = state.copy();
      woken.set(waiter, IS_WAITING, 0);
      reach(woken, thread);
    }
    if (waiters.length == 0) {
      reach(state, thread);
    }
  }

  private void apply(State state, int thread, Op op) {
    int cell = op.cell();
    int old = state.cell(cell);
    switch (op.kind()) {
      case LOAD, ATOMIC_LOAD, ATOMIC_ADD, ATOMIC_EXCHANGE, COMPARE_AND_SWAP ->
          state.set(thread, REGISTER, old);
      case TRY_LOCK -> state.set(thread, REGISTER, old == 0 ? 0 : 1);
      case INCREMENT_LOAD -> state.set(thread, OLD_VALUE, old);
      case WAIT -> {
        state.set(thread, IS_WAITING, 1);
        state.setCell(op.operand(), 0);
      }
      case WAKE, TIMED_WAKE -> state.set(thread, IS_WAITING, 0);
      case BROADCAST ->
          IntStream.range(0, threads.size()).forEach(other -> state.set(other, IS_WAITING, 0));
      case CREATE -> state.set(cell, IS_STARTED, 1);
      default -> {}
    }
    if (op.kind().isTimed()) {
      state.set(thread, REGISTER, 0);
    }
    int locks = state.get(thread, LOCKS);
    state.set(
        thread,
        LOCKS,
        switch (op.kind()) {
          case LOCK, TIMED_LOCK, READ_LOCK -> locks | bitOf(cell);
          case TRY_LOCK -> old == 0 ? locks | bitOf(cell) : locks;
          case UNLOCK -> locks & ~bitOf(cell);
          case WAIT -> locks & ~bitOf(op.operand());
          default -> locks;
        });
    state.setCell(
        cell,
        switch (op.kind()) {
          case STORE, ATOMIC_STORE, ATOMIC_EXCHANGE -> op.operand();
          case STORE_SUCCESSOR -> state.get(thread, REGISTER) + 1;
          case INCREMENT_STORE -> state.get(thread, OLD_VALUE) + 1;
          case COMPARE_AND_SWAP -> old == op.operand() ? old + 1 : old;
          case ATOMIC_ADD, READ_LOCK, SEMAPHORE_POST -> old + 1;
          case SEMAPHORE_WAIT, TIMED_SEMAPHORE_WAIT -> old - 1;
          case LOCK, TIMED_LOCK -> WRITE_LOCKED;
          case TRY_LOCK -> old == 0 ? WRITE_LOCKED : old;
          case UNLOCK -> old == WRITE_LOCKED ? 0 : old - 1;
          case FREE -> FREED;
          default -> old;
        });
  }

  /** Lets the thread take the steps that no other can see, and keeps the state if it is new. */
  private void reach(State state, int thread) {
    for (int length; (length = unseenStep(state, thread)) != 0; ) {
      state.set(thread, POSITION, state.get(thread, POSITION) + length);
    }
    Op op = next(state, thread);
    boolean fails = op.kind().isFailure();
    if (fails) {
      fail(op.kind() == Kind.ABORT_IF ? "abort" : "crash", op);
    }
    if ((isLenient || !fails) && seen.add(state)) {
      pending.push(state);
    }
  }

  /** How far the thread's next step takes it, if that is a jump or a check that passes; or 0. */
  private int unseenStep(State state, int thread) {
    Op op = next(state, thread);
    boolean matches = state.get(thread, REGISTER) == op.operand();
    return switch (op.kind()) {
      case JUMP -> op.cell();
      case JUMP_UNLESS -> matches ? 1 : op.cell();
      case ABORT_IF, CRASH_IF -> matches ? 0 : 1;
      default -> 0;
    };
  }

  private void fail(String effect, Op op) {
    results.failures().add(new Results.Failure(effect, op.line()));
  }
}

package dev.deadheat.analysis.races;

import dev.deadheat.analysis.locks.HeldLock;
import dev.deadheat.model.run.Step;
import it.unimi.dsi.fastutil.longs.Long2ObjectMap;
import it.unimi.dsi.fastutil.longs.Long2ObjectOpenHashMap;
import org.jspecify.annotations.Nullable;

/** What one thread holds and knows at a point of the trace. */
final class ThreadState {
  /** Locksets are compared pair by pair, so deeper nesting is left out of them. */
  private static final int MOST_LOCKS_HELD = 64;

  final int number;

  /** Order through creation and joining, which holds in every run. */
  private final VectorClock certain = new VectorClock();

  /** Order through anything, which may be an accident of this run. */
  private final VectorClock observed = new VectorClock();

  private final Long2ObjectMap<HeldLock> lastHolds = new Long2ObjectOpenHashMap<>();
  private @Nullable HeldLock held;
  private int heldCount;
  private long signalMask;

  ThreadState(int number) {
    this.number = number;
    certain.tick(number);
    observed.tick(number);
  }

  Access access(Step step) {
    return new Access(step, held, certain.get(number), observed.get(number), signalMask);
  }

  boolean alwaysFollows(Access earlier) {
    return certain.get(earlier.thread()) >= earlier.certainEpoch();
  }

  boolean followsInThisRun(Access earlier) {
    return observed.get(earlier.thread()) >= earlier.observedEpoch();
  }

  /** All that the other has done so far comes before all that this thread does next. */
  void follow(ThreadState other) {
    certain.learn(other.certain);
    observed.learn(other.observed);
    other.certain.tick(other.number);
    other.observed.tick(other.number);
  }

  /** What the thread has done so far, for another to follow later. */
  ThreadState snapshot() {
    ThreadState copy = new ThreadState(number);
    copy.certain.learn(certain);
    copy.observed.learn(observed);
    certain.tick(number);
    observed.tick(number);
    return copy;
  }

  void setSignalMask(long mask) {
    signalMask = mask;
  }

  void receive(VectorClock object) {
    observed.learn(object);
  }

  void publish(VectorClock object) {
    object.learn(observed);
    observed.tick(number);
  }

  void acquire(Step step, long time) {
    if (heldCount < MOST_LOCKS_HELD) {
      held = new HeldLock(step, time, held);
      heldCount++;
      lastHolds.put(step.address(), held);
    }
  }

  void release(long address) {
    if (HeldLock.find(held, address) != null) {
      held = HeldLock.without(held, address);
      heldCount--;
    }
  }

  @Nullable HeldLock lastHoldOf(long address) {
    return lastHolds.get(address);
  }
}

package dev.deadheat.analysis.races;

import dev.deadheat.analysis.locks.HeldLock;
import dev.deadheat.model.run.Step;
import org.jspecify.annotations.Nullable;

/** A step on memory, with its thread's locks, epochs and blocked signals at the time. */
public record Access(
    Step step, @Nullable HeldLock held, int certainEpoch, int observedEpoch, long signalMask) {
  public int thread() {
    return step.thread().number();
  }

  boolean admitsSignal(int signal) {
    return (signalMask >>> (signal - 1) & 1) == 0;
  }

  /** Whether a plan that used the other in place of this one would try nothing new. */
  public boolean isLike(Access other) {
    return thread() == other.thread()
        && step.context().id() == other.step.context().id()
        && step.signal() == other.step.signal()
        && signalMask == other.signalMask
        && step.kind() == other.step.kind()
        && step.address() == other.step.address()
        && step.size() == other.step.size()
        && ValueKind.of(step) == ValueKind.of(other.step)
        && HeldLock.areSame(held, other.held);
  }
}

package dev.deadheat.analysis.races;

import dev.deadheat.analysis.locks.HeldLock;
import dev.deadheat.model.run.Step;
import org.jspecify.annotations.Nullable;

/** A step on memory, with its thread's locks and epochs at the time. */
public record Access(Step step, @Nullable HeldLock held, int certainEpoch, int observedEpoch) {
  public int thread() {
    return step.thread().number();
  }

  /** Whether a plan that used the other in place of this one would try nothing new. */
  public boolean isLike(Access other) {
    return thread() == other.thread()
        && step.context().id() == other.step.context().id()
        && step.kind() == other.step.kind()
        && step.address() == other.step.address()
        && step.size() == other.step.size()
        && ValueKind.of(step) == ValueKind.of(other.step)
        && HeldLock.areSame(held, other.held);
  }
}

package dev.deadheat.analysis;

import dev.deadheat.model.Step;
import org.jspecify.annotations.Nullable;

/** A step on memory, with its thread's locks and epochs at the time. */
record Access(Step step, @Nullable HeldLock held, int certainEpoch, int observedEpoch) {
  int thread() {
    return step.thread().number();
  }

  /** Whether a plan that used the other in place of this one would try nothing new. */
  boolean isLike(Access other) {
    return thread() == other.thread()
        && step.context().id() == other.step.context().id()
        && step.kind() == other.step.kind()
        && step.address() == other.step.address()
        && step.size() == other.step.size()
        && ValueKind.of(step) == ValueKind.of(other.step)
        && HeldLock.areSame(held, other.held);
  }
}

package dev.deadheat.analysis.locks;

import dev.deadheat.model.plan.Site;
import dev.deadheat.model.run.Step;
import dev.deadheat.model.run.StepKind;

/**
 * A thread's hold of a found lock. It covers the steps strictly between two deferred steps.
 *
 * @param atomic the step that took the lock, or a place in line for it
 */
record FoundHold(Step atomic, boolean isShared, int after, int before) {
  Site site() {
    return atomic.site();
  }

  /** The atomic, as the call of a library's lock would have been recorded. */
  Step acquisition() {
    return new Step(
        atomic.thread(),
        isShared ? StepKind.READ_LOCK : StepKind.LOCK,
        atomic.context(),
        atomic.nth(),
        atomic.address(),
        atomic.size(),
        atomic.value());
  }
}

package dev.deadheat.model.run;

import dev.deadheat.model.plan.Site;

/** Receives what a run records. Steps come in the order in which they happened. */
public interface TraceSink {
  TraceSink NONE = _ -> {};

  void step(Step step);

  /** The memory starts a new life: earlier accesses to it were to another object. */
  default void fresh(long address, long length) {}

  /** The thread's frames lie in this memory. */
  default void stack(int thread, long address, long length) {}

  /** A thread has come to the site very often: in its work, or in waiting for another. */
  default void busy(Site site, boolean isSpinning) {}

  /** Takes the run's calls, if its recording asks for them. */
  default CallSink calls() {
    return CallSink.NONE;
  }

  /** Takes the run's branches and comparisons, if its recording asks for them. */
  default FeedbackSink feedback() {
    return FeedbackSink.NONE;
  }
}

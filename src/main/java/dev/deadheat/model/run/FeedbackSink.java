package dev.deadheat.model.run;

/** Receives what guides the fuzzing of inputs. */
public interface FeedbackSink {
  FeedbackSink NONE = new FeedbackSink() {};

  /** The run took this branch, whose number means the same in every run. */
  default void branch(long branch) {}

  /** The run compared these two values, given as they lie in memory. */
  default void comparison(byte[] left, byte[] right) {}
}

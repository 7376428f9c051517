package dev.deadheat.model.run;

/**
 * Receives calls. A call is a hash of its callee, its call site and the call that it was made in,
 * and means the same in every run. A target may leave out what it has said before.
 */
public interface CallSink {
  CallSink NONE = new CallSink() {};

  /** {@code function} is a hash of the callee alone. */
  default void call(long call, long function) {}

  /** A thread made one straight after the other, or one inside the other. */
  default void adjacent(long first, long second) {}

  /** Two threads were inside these at once, and neither was waiting. */
  default void concurrent(long first, long second) {}
}

package dev.deadheat.model;

/** Receives the steps of a run, in the order in which they happened. */
public interface TraceSink {
  TraceSink NONE = _ -> {};

  void step(Step step);

  /** The memory starts a new life: earlier accesses to it were to another object. */
  default void fresh(long address, long length) {}
}

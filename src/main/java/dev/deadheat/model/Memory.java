package dev.deadheat.model;

import org.jspecify.annotations.Nullable;

/** What an address belongs to. */
public sealed interface Memory {
  record Global(Site site) implements Memory {}

  record Heap(long offset, long size, Action allocation, @Nullable Action release)
      implements Memory {}

  record Stack(RunThread owner) implements Memory {}

  /**
   * A part of a stack whose function has returned.
   *
   * @param frame the owner, and that function's context if it is known
   */
  record EndedFrame(Action frame, boolean hasThreadEnded) implements Memory {}

  /** Hidden state of the C library. */
  record Library(String name) implements Memory {}

  record Other() implements Memory {}

  record Action(RunThread thread, Context context) {}
}

package dev.deadheat.model.run;

import dev.deadheat.model.plan.Context;
import dev.deadheat.model.plan.Site;
import org.jspecify.annotations.Nullable;

/** What an address belongs to. */
public sealed interface Memory {
  record Global(Site site) implements Memory {}

  record Heap(long offset, long size, Action allocation, @Nullable Action release)
      implements Memory {}

  /**
   * A part of a thread's stack.
   *
   * @param function the entry hook of the function whose frame it is; may be unknown
   * @param offset from the stack pointer at that hook
   */
  record Stack(RunThread owner, Site function, long offset) implements Memory {}

  /**
   * A part of a stack whose function has returned.
   *
   * @param frame the owner, and that function's context if it is known
   * @param offset as in a {@link Stack}
   */
  record EndedFrame(Action frame, long offset, boolean hasThreadEnded) implements Memory {}

  /** Hidden state of the C library. */
  record Library(String name) implements Memory {}

  record Descriptor(long number) implements Memory {}

  /** A mapping that processes can share. */
  record Shared() implements Memory {}

  record Other() implements Memory {}

  record Action(RunThread thread, Context context) {}
}

package dev.deadheat.analysis;

import dev.deadheat.model.Chain;
import dev.deadheat.model.Point;
import dev.deadheat.model.Step;
import org.jspecify.annotations.Nullable;

/** One step at which a plan can make something happen that needs no rival step. */
public record Opening(Kind kind, Step step, @Nullable Step fork) {
  /** The most promising come first. */
  public enum Kind {
    /** A thread's last use of another's stack, which may come after the frame has ended. */
    LAST_BORROWING(Point.Flag.LAST),
    SPURIOUS_WAKING(Point.Flag.SPURIOUS),
    /** A waiter that a signal passed over. */
    OTHER_WAITER(Point.Flag.WOKEN_FIRST),
    /** A use of another's stack that its thread made before it turned to something else. */
    BORROWING(Point.Flag.LAST),
    /**
     * A release or a write that a fork may come just before, and whose lock or memory its child
     * uses.
     */
    INTERRUPTING_FORK(Point.Flag.AT_ONCE);

    private final Point.Flag flag;

    Kind(Point.Flag flag) {
      this.flag = flag;
    }
  }

  Opening(Kind kind, Step step) {
    this(kind, step, null);
  }

  public Chain chain() {
    return fork == null
        ? Chain.of(Point.at(step).with(kind.flag))
        : Chain.of(Point.at(fork).with(Point.Flag.MEET), Point.inContextOf(step).with(kind.flag));
  }
}

package dev.deadheat.model.finding;

import dev.deadheat.model.Labelled;
import dev.deadheat.model.run.Atomic;
import java.util.List;
import java.util.Locale;

/**
 * An atomic that must be strengthened, and the weakest order that is enough.
 *
 * @param onFailure whether it is the order that a compare-and-swap has when it fails
 */
public record WeakOrder(
    List<Frame> stack,
    Atomic.Kind operation,
    Strength declared,
    Strength needed,
    boolean onFailure) {
  /** A memory order, or the kind of a compare-and-swap. */
  public enum Strength implements Labelled {
    RELAXED,
    ACQUIRE,
    RELEASE,
    ACQ_REL,
    SEQ_CST,
    WEAK,
    STRONG;

    @Override
    public String label() {
      return name().toLowerCase(Locale.ROOT);
    }
  }

  /** The line that gives the order, even in the header of another library. */
  public Frame place() {
    return stack.stream()
        .filter(frame -> !frame.isAtomicWrapper())
        .findFirst()
        .orElse(Frame.placeIn(stack));
  }
}

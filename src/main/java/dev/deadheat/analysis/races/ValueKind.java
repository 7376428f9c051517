package dev.deadheat.analysis.races;

import dev.deadheat.model.run.Step;

/** The kinds of stored value that are worth a try each: one of them may be the harmful one. */
public enum ValueKind {
  NONE,
  ZERO,
  NEGATIVE,
  SMALL,
  LARGE;

  private static final long LARGEST_SMALL = 1L << 20;

  public static ValueKind of(Step step) {
    if (!step.kind().isStore() || step.size() > Long.BYTES || !step.isValueKnown()) {
      return NONE;
    }
    long value = step.size() == Integer.BYTES ? (int) step.value() : step.value();
    if (value <= 0) {
      return value == 0 ? ZERO : NEGATIVE;
    }
    return value <= LARGEST_SMALL ? SMALL : LARGE;
  }
}

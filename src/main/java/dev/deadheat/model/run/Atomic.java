package dev.deadheat.model.run;

import dev.deadheat.model.Labelled;
import dev.deadheat.model.plan.Context;

/**
 * An atomic operation or a fence of the program.
 *
 * @param orders as declared, and as the probe's {@code atomic_orders}
 */
public record Atomic(Context context, Kind kind, int orders) {
  /** Named as in the probe's {@code atomic_kind}. */
  public enum Kind implements Labelled {
    LOAD,
    STORE,
    UPDATE,
    COMPARE_AND_SWAP,
    FENCE
  }
}

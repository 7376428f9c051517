package dev.deadheat.diagnosis.orders;

import dev.deadheat.model.finding.WeakOrder.Strength;
import dev.deadheat.model.run.Atomic;
import java.util.List;

/**
 * One order as it is written in the source, however often it was inlined or called.
 *
 * @param place the lines from the atomic out to the first that is not {@code std::atomic}'s
 */
public record SourceOrder(List<String> place, Atomic.Kind kind, Aspect aspect, Strength declared) {
  /** The weakest first. */
  List<Strength> stronger() {
    return aspect.above(declared, kind);
  }
}

package dev.deadheat.target;

import dev.deadheat.model.NativeOutcome;
import dev.deadheat.model.NativePlan;

/** A program that runs as it is, on the real CPU, while an order is enforced from outside. */
public interface NativeTarget extends AutoCloseable {
  NativeOutcome run(NativePlan plan);

  @Override
  void close();
}

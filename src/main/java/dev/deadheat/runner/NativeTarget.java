package dev.deadheat.runner;

import dev.deadheat.model.plan.NativePlan;
import dev.deadheat.model.run.NativeOutcome;

/** A program that runs as it is, on the real CPU, while an order is enforced from outside. */
public interface NativeTarget extends AutoCloseable {
  NativeOutcome run(NativePlan plan);

  @Override
  void close();
}

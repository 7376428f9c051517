package dev.deadheat.model;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The order that leads to a failure.
 *
 * @param steps empty if no particular order is needed, or none could be named
 * @param rate how often that order failed under fresh seeds
 */
public record Story(List<Activity> steps, Rate rate, @Nullable Swap swap) {
  public record Rate(int failures, int runs) {
    public boolean isAlways() {
      return runs > 0 && failures == runs;
    }
  }

  /** The rate with one step moved after a later one. Steps count from 1. */
  public record Swap(int step, int afterStep, Rate rate) {}

  public boolean needsNoOrder() {
    return steps.isEmpty() && rate.isAlways();
  }
}

package dev.deadheat.model.finding;

import org.jspecify.annotations.Nullable;

/**
 * What the exhaustive search has completed.
 *
 * @param count of the runs that it took
 * @param preemptions the most that those orders have; null if they are all orders
 * @param scope the input and the memory model, in words; empty until the campaign has added them
 */
public record CompletedOrders(long count, @Nullable Integer preemptions, String scope) {
  public CompletedOrders(long count, @Nullable Integer preemptions) {
    this(count, preemptions, "");
  }

  public boolean areAll() {
    return preemptions == null;
  }

  public CompletedOrders within(String other) {
    return new CompletedOrders(count, preemptions, other);
  }
}

package dev.deadheat.diagnosis.orders;

import dev.deadheat.model.finding.WeakOrder.Strength;
import dev.deadheat.model.plan.Context;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/**
 * The orders whose strengthening removes a finding, before any site has a name.
 *
 * @param changes empty if there was no time to find them
 */
public record OrderFix(List<Change> changes, boolean showsOnX86) {
  public static final OrderFix UNKNOWN = new OrderFix(List.of(), false);

  /** {@code context} is that of one execution. */
  public record Change(SourceOrder order, Strength needed, Context context) {}

  public Map<SourceOrder, Strength> needs() {
    return changes.stream().collect(Collectors.toMap(Change::order, Change::needed));
  }

  /** Whether it changes every order that the other does. */
  public boolean covers(OrderFix other) {
    return !other.changes.isEmpty() && needs().keySet().containsAll(other.needs().keySet());
  }
}

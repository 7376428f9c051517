package dev.deadheat.model.finding;

import java.util.List;

/**
 * Of a finding that sequential consistency does not allow.
 *
 * @param orders the fix; empty if there was no time to find one
 * @param showsOnX86 whether a run by x86's rules showed it too; false without a fix
 */
public record WeakCause(List<WeakOrder> orders, boolean showsOnX86) {
  /** Whether only the C++ library's own orders are too weak, which its users cannot change. */
  public boolean isInCxxLibrary() {
    return !orders.isEmpty() && orders.stream().allMatch(order -> order.place().isInCxxLibrary());
  }
}

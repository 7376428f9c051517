package dev.deadheat.model.plan;

import java.util.List;

/**
 * Whether a run follows memory orders, and by which rules.
 *
 * @param listsAtomics whether its outcome names every atomic that it executed
 * @param strengthenings orders that count in addition to the declared ones
 */
public record MemoryRules(Kind kind, boolean listsAtomics, List<Strengthening> strengthenings) {
  public static final MemoryRules NONE = new MemoryRules(Kind.NONE, false, List.of());
  public static final MemoryRules C11 = new MemoryRules(Kind.C11, false, List.of());

  /** Named as in the probe's {@code rules}. */
  public enum Kind {
    NONE,
    C11,
    /** Only what the processor does, with the usual code for each order. */
    X86
  }

  /**
   * Stronger orders for one atomic.
   *
   * @param place only its site and its callers count
   * @param orders as the probe's {@code atomic_orders}
   */
  public record Strengthening(Point place, int orders) {}
}

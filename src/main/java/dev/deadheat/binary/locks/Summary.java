package dev.deadheat.binary.locks;

import java.util.List;

/**
 * What a function does as its callers see it, in terms of its arguments and of globals.
 *
 * @param held the locks that it takes and keeps; if there are any, it is a lock function
 * @param isBrief whether it does little enough to be an unlock function
 */
record Summary(
    List<Access> accesses,
    List<Wait> waits,
    List<Acquisition> held,
    Value result,
    boolean isBrief) {
  static final Summary OPAQUE =
      new Summary(List.of(), List.of(), List.of(), Value.unknown(0, 0), false);

  /** Whether a caller with no atomic of its own could be taking a lock through this function. */
  boolean canLock() {
    return !held.isEmpty()
        || accesses.stream().anyMatch(access -> access.isAtomic() && access.isSeen());
  }
}

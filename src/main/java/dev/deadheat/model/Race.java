package dev.deadheat.model;

import java.util.List;

/**
 * A proved data race.
 *
 * @param mayBeAtomics whether it looks like a flag, in machine code that cannot show atomics
 * @param isMarked whether a kernel's source expects it, by READ_ONCE or the like; it then also
 *     counts as atomics
 */
public record Race(
    Side first, Side second, Variable variable, boolean mayBeAtomics, boolean isMarked) {
  /** {@code code} lists the instructions around it, where the module was patched. */
  public record Side(
      Site site, boolean isWrite, int locksHeld, Activity activity, List<String> code) {}

  public SitePair sites() {
    return SitePair.of(first.site(), second.site());
  }

  public List<Side> sides() {
    return List.of(first, second);
  }
}

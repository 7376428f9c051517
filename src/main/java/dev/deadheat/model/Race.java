package dev.deadheat.model;

import java.util.List;

/** A proved data race. */
public record Race(Side first, Side second, Variable variable) {
  public record Side(Site site, boolean isWrite, int locksHeld, Activity activity) {}

  public SitePair sites() {
    return SitePair.of(first.site(), second.site());
  }

  public List<Side> sides() {
    return List.of(first, second);
  }
}

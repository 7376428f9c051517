package dev.deadheat.model.plan;

import dev.deadheat.model.run.Step;

/** Two sites, in no order. */
public record SitePair(Site low, Site high) {
  public static SitePair of(Site a, Site b) {
    return a.compareTo(b) <= 0 ? new SitePair(a, b) : new SitePair(b, a);
  }

  public static SitePair of(Step a, Step b) {
    return of(a.site(), b.site());
  }

  public boolean has(Site site) {
    return low.equals(site) || high.equals(site);
  }
}

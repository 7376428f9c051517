package dev.deadheat.model.plan;

import java.util.Collection;
import java.util.List;
import java.util.Map;

/**
 * For each site of a schedule, the sites that stand for it in the build at hand. An optimiser may
 * have made several of one, or none.
 */
public record SiteMapping(Map<Site, List<Site>> sites) {
  public List<Site> of(Site site) {
    return site.isInFile() ? sites.getOrDefault(site, List.of()) : List.of(site);
  }

  public List<Site> ofAll(Collection<Site> others) {
    return others.stream().flatMap(site -> of(site).stream()).distinct().toList();
  }
}

package dev.deadheat.analysis.races;

import dev.deadheat.model.plan.Chain;
import dev.deadheat.model.plan.Plan;
import dev.deadheat.model.plan.Site;
import dev.deadheat.model.run.Outcome;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;

/** The sites whose hooks take most of a run's time, and which of them a run can do without. */
public final class BusySites {
  private static final int MOST_SITES = 4096;

  /** A shorter run has little to gain. */
  private static final long LEAST_STEPS = 1_000_000;

  private final Set<Site> busy = new LinkedHashSet<>();
  private final Set<Site> needed = new HashSet<>();

  BusySites() {}

  public static boolean matterIn(Outcome run) {
    return run.tally().steps() >= LEAST_STEPS;
  }

  public Set<Site> removedFrom(Set<Site> sites) {
    Set<Site> rest = new LinkedHashSet<>(sites);
    rest.removeIf(
        site -> busy.contains(site) || busy.contains(new Site(site.module(), site.offset() - 1)));
    return rest;
  }

  void add(Site site) {
    if (site.isInFile() && busy.size() < MOST_SITES) {
      busy.add(site);
    }
  }

  /** Without its hook, a spinning thread would keep the turn, or a use after free go unseen. */
  void keepHook(Site site) {
    needed.add(site);
  }

  /** Those that the plan does not name. */
  public Set<Site> needlessIn(Plan plan) {
    Set<Site> named = new HashSet<>(plan.policy().walk().focus());
    Chain.sitesOf(plan.chains()).forEach(named::add);
    Predicate<Site> isKept =
        site ->
            needed.contains(site) || named.contains(site) || plan.policy().watched().contains(site);
    // The write of an instruction that also reads is the next site, and has the same hook.
    return busy.stream()
        .filter(
            site -> !isKept.test(site) && !isKept.test(new Site(site.module(), site.offset() + 1)))
        .collect(Collectors.toCollection(LinkedHashSet::new));
  }
}

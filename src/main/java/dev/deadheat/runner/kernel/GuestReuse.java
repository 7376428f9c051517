package dev.deadheat.runner.kernel;

import static java.util.Objects.requireNonNull;

import dev.deadheat.model.plan.Plan;
import dev.deadheat.model.plan.Site;
import dev.deadheat.model.run.Outcome;
import java.util.HashSet;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Decides whether a guest may serve for another run. It may not if runs use something up, as when a
 * module sets itself up only once, or the workload finds the files of the last run.
 */
final class GuestReuse {
  /** A fresh guest's runs differ among themselves, so the evidence must come this many times. */
  private static final int DOUBTS_THAT_DECIDE = 3;

  private @Nullable Outcome ofFreshGuest;
  private @Nullable Set<Site> onlyWhenFresh;
  private int doubts;
  private boolean isTrusted;

  boolean hasCompared() {
    return onlyWhenFresh != null;
  }

  /** Takes the sites that one plan came to in a fresh guest, and then in the same guest again. */
  void compare(Set<Site> ofFresh, Set<Site> ofUsed) {
    onlyWhenFresh = new HashSet<>(ofFresh);
    onlyWhenFresh.removeAll(ofUsed);
  }

  /** Whether it names a step that the kernel takes only once, such as growing a buffer. */
  boolean needsFreshGuest(Plan plan) {
    Set<Site> sites = onlyWhenFresh;
    return sites != null
        && plan.chains().stream()
            .flatMap(chain -> chain.points().stream())
            .anyMatch(point -> sites.contains(point.site()));
  }

  /** Takes a run that the workload ended. */
  boolean allows(boolean wasFresh, Outcome outcome) {
    if (wasFresh) {
      ofFreshGuest = outcome;
      return doubts < DOUBTS_THAT_DECIDE;
    }
    Outcome fresh = requireNonNull(ofFreshGuest);
    boolean isAlike =
        outcome.status() == fresh.status()
            && outcome.tally().steps() >= fresh.tally().steps() * 3 / 4;
    isTrusted |= isAlike;
    doubts += isTrusted ? 0 : 1;
    return isTrusted;
  }

  Optional<String> note() {
    return doubts < DOUBTS_THAT_DECIDE
        ? Optional.empty()
        : Optional.of(
            "A second run in one guest did less than the first, so each run got a fresh guest. A"
                + " workload that cleans up after itself is hunted many times faster.");
  }
}

package dev.deadheat.runner.kernel;

import static java.util.Objects.requireNonNull;

import dev.deadheat.model.run.Outcome;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Decides whether a guest may serve for another run. It may not if runs use something up, as when a
 * module sets itself up only once, or the workload finds the files of the last run.
 */
final class GuestReuse {
  /** A fresh guest's runs differ among themselves, so the evidence must come this many times. */
  private static final int DOUBTS_THAT_DECIDE = 3;

  private @Nullable Outcome ofFreshGuest;
  private int doubts;
  private boolean isTrusted;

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

package dev.deadheat.diagnosis;

import dev.deadheat.analysis.races.Candidate;
import dev.deadheat.binary.debuginfo.Symbolizer;
import dev.deadheat.model.finding.Finding;
import java.util.List;
import java.util.function.Predicate;

/** What reproduce is after. */
public interface Goal {
  /**
   * Whether the search may stop.
   *
   * @param found the findings so far, and the timing assumptions
   * @param isQuiet whether nothing new has turned up for a while
   */
  boolean isReached(List<Finding> found, boolean isQuiet);

  /** Whether to try the candidate before all others. */
  default boolean favours(Candidate candidate, Symbolizer symbolizer) {
    return false;
  }

  /** A failure that comes in every run is seldom the rare one that the user is after. */
  static Goal firstFailure(Predicate<Finding> counts) {
    return (found, isQuiet) ->
        found.stream()
            .filter(each -> each.harm() != null && (isQuiet || !each.harm().story().needsNoOrder()))
            .anyMatch(counts);
  }
}

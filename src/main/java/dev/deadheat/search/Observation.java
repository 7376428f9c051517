package dev.deadheat.search;

import dev.deadheat.analysis.Discoveries;
import dev.deadheat.model.Meeting;
import dev.deadheat.model.Outcome;
import dev.deadheat.model.Plan;
import java.util.List;

/**
 * One run of the search.
 *
 * @param newRaces the meetings at sites that had not met before
 * @param isNewFailure whether it went wrong in a way that no run had
 */
public record Observation(
    Plan plan,
    Outcome outcome,
    Discoveries discoveries,
    List<Meeting> newRaces,
    boolean isNewFailure) {
  public boolean hasNews() {
    return isNewFailure || !newRaces.isEmpty() || discoveries.hasNews();
  }
}

package dev.deadheat.search;

import dev.deadheat.analysis.races.Discoveries;
import dev.deadheat.model.plan.Plan;
import dev.deadheat.model.run.Outcome;
import dev.deadheat.model.run.RaceWitness;
import it.unimi.dsi.fastutil.longs.LongList;
import java.util.List;

/**
 * One run of the search.
 *
 * @param newRaces the race witnesses at pairs of sites that had none before
 * @param newCallPairs those that it added to the guiding call graph
 * @param isNewFailure whether it went wrong in a way that no run had
 */
public record Observation(
    Plan plan,
    Outcome outcome,
    Discoveries discoveries,
    List<RaceWitness> newRaces,
    LongList newCallPairs,
    boolean isNewFailure) {

  public boolean hasNewState() {
    return outcome.search().rareVisits().stream()
        .anyMatch(visit -> visit.count() == 1 || visit.isSuspect());
  }

  /** The same, as if another plan had led to it. */
  Observation of(Plan other) {
    return new Observation(other, outcome, discoveries, newRaces, newCallPairs, isNewFailure);
  }

  /** Call pairs do not count: a large program gives new ones for days. */
  public boolean hasNews() {
    return isNewFailure || !newRaces.isEmpty() || discoveries.hasNews();
  }
}

package dev.deadheat.model.run;

import dev.deadheat.model.plan.Site;
import java.util.List;

/**
 * What a run tells the searches that steer by more than its steps.
 *
 * @param decisions empty unless the run was systematic
 * @param obstacles a set of the probe's OBSTACLE bits
 * @param unwatchedSite that of the systematic part's last step, if that was no decision
 * @param rareVisits to the states that few runs have reached
 */
public record SearchLog(
    List<Decision> decisions, int obstacles, Site unwatchedSite, List<Visit> rareVisits) {
  /**
   * One step that led to such a state.
   *
   * @param count of the hunt's visits to that state, with this one
   * @param suspicion 1 if a compare-and-swap failed there after a stale read, 2 if it succeeded
   */
  public record Visit(
      int state, int count, int suspicion, int switchesBefore, long switchPointsBefore) {
    public boolean isSuspect() {
      return suspicion > 0;
    }
  }

  public static final SearchLog NONE = new SearchLog(List.of(), 0, Site.UNKNOWN, List.of());
}

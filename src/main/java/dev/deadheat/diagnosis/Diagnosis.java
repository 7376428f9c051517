package dev.deadheat.diagnosis;

import dev.deadheat.model.Chain;
import dev.deadheat.model.SitePair;
import dev.deadheat.model.Step;
import dev.deadheat.model.Story;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A failure and its cause, before any site has a name.
 *
 * @param run the failing run that the schedule saves
 * @param trace that run's last steps
 * @param races the proved races that the order decides, the last first
 */
record Diagnosis(
    FailingRun run,
    List<Chain> order,
    List<Step> trace,
    Story.Rate rate,
    @Nullable Swapped swapped,
    List<SitePair> races) {
  /** How often it failed with this one chain the other way round. */
  record Swapped(Chain chain, Story.Rate rate) {}

  /** The run as it happened, with nothing shrunk. */
  static Diagnosis unshrunk(FailingRun run) {
    List<SitePair> races = run.racesOrdered().stream().map(Chain::sites).toList();
    return new Diagnosis(run, run.plan().chains(), List.of(), new Story.Rate(0, 0), null, races);
  }

  boolean needsNoOrder() {
    return order.isEmpty() && rate.isAlways();
  }
}

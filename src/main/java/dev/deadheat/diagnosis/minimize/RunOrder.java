package dev.deadheat.diagnosis.minimize;

import dev.deadheat.analysis.races.Catalog;
import dev.deadheat.diagnosis.RunExecutor;
import dev.deadheat.model.plan.Chain;
import dev.deadheat.model.plan.Plan;
import dev.deadheat.model.run.Failure;
import dev.deadheat.model.run.Outcome;
import dev.deadheat.model.run.RunOptions;
import java.util.List;

/** Turns any run into points, so that it can be played where its switches mean nothing. */
public final class RunOrder {
  /** Each point costs a native run some stops, and the last orders decide most. */
  private static final int MOST_CHAINS = 64;

  private RunOrder() {}

  /** Plays the run once more, and gives the order of its conflicting steps. */
  public static List<Chain> of(
      RunExecutor executor, Catalog catalog, Outcome run, RunOptions runOptions) {
    StepLog log = new StepLog(false);
    Outcome again =
        executor.run(
            Plan.playing(run.switches()), runOptions.withRecording(log.recordingLike(run)), log);
    Failure failure = again.failure();
    if (failure != null && !failure.isStuck()) {
      // The heap guard ends a run before its last step is recorded.
      log.step(failure.culprit());
    }
    List<Chain> chains =
        EdgeFinder.find(log.steps(), failure, catalog, List.of()).stream()
            .filter(Edge::isConflict)
            .map(Edge::chain)
            .toList();
    return chains.subList(Math.max(0, chains.size() - MOST_CHAINS), chains.size());
  }
}

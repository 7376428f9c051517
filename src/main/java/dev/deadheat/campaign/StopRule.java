package dev.deadheat.campaign;

import dev.deadheat.diagnosis.Goal;
import dev.deadheat.diagnosis.triage.Findings;
import dev.deadheat.model.finding.CompletedOrders;
import dev.deadheat.model.finding.Finding;
import dev.deadheat.model.finding.HuntResult;
import dev.deadheat.search.Search;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** Says whether a search is over, and why. */
final class StopRule {
  private static final int MOST_RACES_WATCHED = 64;

  private final CampaignState state;
  private Goal goal = Goal.firstFailure(finding -> !finding.isTimingAssumption());
  private boolean endsWhenQuiet;
  private List<Finding> named = List.of();
  private int namedAt;

  StopRule(CampaignState state) {
    this.state = state;
  }

  void aimAt(Goal other) {
    goal = other;
  }

  void endWhenQuiet(boolean mayEndEarly) {
    endsWhenQuiet = mayEndEarly;
  }

  Optional<HuntResult.Stop> reason() {
    int left = state.testCases.candidatesLeft();
    if (state.supervisor.isInterrupted()) {
      return Optional.of(HuntResult.Stop.INTERRUPTED);
    }
    if (state.triage.leftover().isPresent()) {
      return Optional.of(HuntResult.Stop.LEFTOVER_STATE);
    }
    // With one thread, a try can only be for a timer that has yet to tick.
    if (state.executor.mostThreads() == 1
        && left == 0
        && !state.settings.isFuzzing()
        && !state.hasNewConstantHeapFault()) {
      return Optional.of(HuntResult.Stop.SINGLE_THREADED);
    }
    Search search = state.testCases.soleSearch().orElse(null);
    // An exhaustive search that is near its end is worth waiting for.
    left += search != null && search.exhaustive().isWithinReach() ? 1 : 0;
    // Each race must also have had its tries for harm.
    boolean isExhausted =
        search != null
            && !search.pairs().hasTriesLeft()
            && state.completedOrders().filter(CompletedOrders::areAll).isPresent();
    boolean isQuiet = isExhausted || state.budget.isQuiet(state.ownRuns(), left, 1);
    if (state.settings.stopsAtFirstFailure()
        && state.triage.caseCount() > 0
        && !state.triage.awaitsAnotherRun()
        && goal.isReached(namedFindings(), isQuiet)) {
      return Optional.of(HuntResult.Stop.FAILURE_FOUND);
    }
    if (isExhausted) {
      return Optional.of(HuntResult.Stop.EXHAUSTED);
    }
    if (endsWhenQuiet && isQuiet) {
      return Optional.of(HuntResult.Stop.NOTHING_NEW);
    }
    return state.budget.stop(state.ownRuns() + state.jobs.running(), left);
  }

  /** Naming is slow, so a flood of races does not have it done again. */
  private List<Finding> namedFindings() {
    int news = state.triage.caseCount() + Math.min(state.raceCount(), MOST_RACES_WATCHED);
    if (news != namedAt) {
      Findings findings = state.findings();
      named =
          Stream.concat(findings.all().stream(), findings.timingAssumptions().stream()).toList();
      namedAt = news;
    }
    return named;
  }
}

package dev.deadheat.campaign;

import static java.util.Objects.requireNonNull;

import dev.deadheat.analysis.races.BusySites;
import dev.deadheat.diagnosis.RunExecutor;
import dev.deadheat.model.plan.Plan;
import dev.deadheat.model.plan.Site;
import dev.deadheat.model.run.Outcome;
import dev.deadheat.model.run.Recording;
import dev.deadheat.model.run.RunOptions;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Lets most runs of a long program go without the hooks at its busy sites. Whatever such a run
 * shows is brought about again with every hook, and judged from that run.
 */
final class HookElision {
  /** Only a hook sees a heap fault that does not crash, so some runs keep them all. */
  private static final int FIRST_GAP = 8;

  private static final int WIDEST_GAP = 64;

  record Run(Plan plan, Outcome outcome) {}

  private final RunExecutor executor;
  private final BusySites sites;
  private @Nullable Outcome first;
  private boolean isOver;
  private int gap = FIRST_GAP;
  private int sinceWhole;

  HookElision(RunExecutor executor, BusySites sites) {
    this.executor = executor;
    this.sites = sites;
  }

  void end() {
    isOver = true;
  }

  /** Empty if the plan is to run with every hook. */
  Set<Site> sitesToElide(Plan plan) {
    boolean mayOrderRace = !plan.chains().isEmpty() && !executor.proofs().isEmpty();
    if (isOver || first == null || !BusySites.matterIn(first) || mayOrderRace) {
      return Set.of();
    }
    if (++sinceWhole < gap) {
      return sites.needlessIn(plan);
    }
    sinceWhole = 0;
    gap = Math.min(2 * gap, WIDEST_GAP);
    return Set.of();
  }

  /** Counts a run of the search, and gives the run that is to be judged in its place. */
  Run settle(Plan plan, RunOptions runOptions, Outcome outcome) {
    first = Objects.requireNonNullElse(first, outcome);
    isOver |= !endsAsUsual(outcome);
    if (runOptions.recording().elided().isEmpty()) {
      return new Run(plan, executor.count(plan.chains(), outcome, runOptions));
    }
    Outcome counted = executor.count(plan.chains(), outcome.withoutWitnesses(), runOptions);
    // Fewer steps mean a slower clock, and so more work for a program that watches it.
    isOver |= outcome.tally().elapsed().compareTo(first.tally().elapsed().multipliedBy(4)) > 0;
    return hasNews(outcome)
        ? repeat(plan, runOptions.withRecording(Recording.NOTHING), outcome)
        : new Run(plan, counted);
  }

  private Run repeat(Plan plan, RunOptions whole, Outcome elidedRun) {
    int proved = executor.proofs().size();
    Outcome again = executor.run(plan, whole);
    // A replay would hide that time had to pass, and so turn a timing assumption into a finding.
    if (!endsAsUsual(again)
        || (endsAsUsual(elidedRun) && executor.proofs().size() > proved)
        || elidedRun.ending() == Outcome.Ending.TIMED_OUT
        || elidedRun.tally().skippedTime()) {
      return new Run(plan, again);
    }
    // The elided run's switches keep at least the order of the locks, atomics and calls.
    Plan replay = new Plan(plan.policy(), List.of(), elidedRun.switches());
    return new Run(replay, executor.run(replay, whole));
  }

  private boolean hasNews(Outcome outcome) {
    return !endsAsUsual(outcome)
        || outcome.witnesses().stream()
            .anyMatch(race -> !executor.proofs().containsKey(race.sites()));
  }

  private boolean endsAsUsual(Outcome outcome) {
    return outcome.exitedWith(requireNonNull(first).status());
  }
}

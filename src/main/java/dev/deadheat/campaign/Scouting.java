package dev.deadheat.campaign;

import static java.util.Objects.requireNonNull;

import dev.deadheat.analysis.BusySites;
import dev.deadheat.diagnosis.Bench;
import dev.deadheat.model.Conditions;
import dev.deadheat.model.Outcome;
import dev.deadheat.model.Plan;
import dev.deadheat.model.Recording;
import dev.deadheat.model.Site;
import dev.deadheat.model.TraceSink;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Lets most runs of a long program go without the hooks at its busy sites. Such a run is only a
 * scout: whatever it comes upon is brought about again with every hook, and judged from that run.
 */
final class Scouting {
  /** Only a hook sees a heap fault that does not crash, so some runs keep them all. */
  private static final int RUNS_FOR_EACH_WHOLE = 8;

  record Run(Plan plan, Outcome outcome) {}

  private final Bench bench;
  private final BusySites sites;
  private @Nullable Outcome first;
  private boolean isOver;
  private long chances;

  Scouting(Bench bench, BusySites sites) {
    this.bench = bench;
    this.sites = sites;
  }

  void end() {
    isOver = true;
  }

  /** Empty if the plan is to run with every hook. */
  Set<Site> sitesToMute(Plan plan) {
    boolean mayOrderRace = !plan.chains().isEmpty() && !bench.proofs().isEmpty();
    if (isOver || first == null || !BusySites.matterIn(first) || mayOrderRace) {
      return Set.of();
    }
    return ++chances % RUNS_FOR_EACH_WHOLE == 0 ? Set.of() : sites.needlessIn(plan);
  }

  /** Counts a run of the search, and gives the run that is to be judged in its place. */
  Run settle(Plan plan, Conditions conditions, Outcome outcome) {
    first = Objects.requireNonNullElse(first, outcome);
    isOver |= !endsAsUsual(outcome);
    if (conditions.recording().muted().isEmpty()) {
      return new Run(plan, bench.count(plan.chains(), outcome, conditions));
    }
    Outcome counted = bench.count(plan.chains(), outcome.withoutMeetings(), conditions);
    // Fewer steps mean a slower clock, and so more work for a program that watches it.
    isOver |= outcome.tally().elapsed().compareTo(first.tally().elapsed().multipliedBy(4)) > 0;
    return hasNews(outcome)
        ? repeat(plan, conditions.withRecording(Recording.NOTHING), outcome)
        : new Run(plan, counted);
  }

  private Run repeat(Plan plan, Conditions whole, Outcome scout) {
    int proved = bench.proofs().size();
    Outcome again = bench.run(plan, whole, TraceSink.NONE);
    // A script would hide that time had to pass, and so turn a timing assumption into a finding.
    if (!endsAsUsual(again)
        || (endsAsUsual(scout) && bench.proofs().size() > proved)
        || scout.ending() == Outcome.Ending.TIMED_OUT
        || scout.tally().skippedTime()) {
      return new Run(plan, again);
    }
    // The scout's switches keep at least the order of the locks, atomics and calls.
    Plan script = new Plan(plan.policy(), List.of(), scout.switches());
    return new Run(script, bench.run(script, whole, TraceSink.NONE));
  }

  private boolean hasNews(Outcome outcome) {
    return !endsAsUsual(outcome)
        || outcome.meetings().stream().anyMatch(race -> !bench.proofs().containsKey(race.sites()));
  }

  private boolean endsAsUsual(Outcome outcome) {
    return outcome.ending() == Outcome.Ending.EXITED
        && outcome.status() == requireNonNull(first).status();
  }
}

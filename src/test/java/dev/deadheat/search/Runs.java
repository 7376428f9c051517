package dev.deadheat.search;

import dev.deadheat.analysis.calls.CallCoverage;
import dev.deadheat.analysis.locks.FoundLocks;
import dev.deadheat.analysis.races.Catalog;
import dev.deadheat.analysis.races.Discoveries;
import dev.deadheat.analysis.races.TraceAnalysis;
import dev.deadheat.model.finding.Shard;
import dev.deadheat.model.plan.Context;
import dev.deadheat.model.plan.Plan;
import dev.deadheat.model.plan.Policy;
import dev.deadheat.model.plan.Site;
import dev.deadheat.model.plan.ThreadName;
import dev.deadheat.model.run.Outcome;
import dev.deadheat.model.run.RunThread;
import dev.deadheat.model.run.Step;
import dev.deadheat.model.run.StepKind;
import dev.deadheat.runner.protocol.Contexts;
import it.unimi.dsi.fastutil.longs.LongList;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.function.Function;

/** Made-up runs for strategies to learn from. */
final class Runs {
  final SharedState known;
  private final Contexts contexts = new Contexts();

  /** Reads at even sites reach a branch. */
  Runs(Shard shard, Map<Long, Boolean> triedEarlier) {
    Catalog catalog = new Catalog(site -> site.offset() % 2 == 0, new FoundLocks(_ -> Map.of()));
    known =
        new SharedState(
            catalog, new CallCoverage(false), new TriedOrders(triedEarlier), shard, _ -> false);
  }

  Runs() {
    this(Shard.WHOLE, Map.of());
  }

  static Site site(int offset) {
    return new Site("/app", offset);
  }

  /** A first run in which thread 1 writes, at site 100 + N, what thread 2 reads at each site N. */
  Observation firstWithReadsAt(int... offsets) {
    Plan plan = Plan.of(Policy.nonPreemptive(0));
    TraceAnalysis analysis = known.catalog().analyse(plan);
    for (int offset : offsets) {
      analysis.step(step(1, StepKind.WRITE, 100 + offset, 64L * offset));
      analysis.step(step(2, StepKind.READ, offset, 64L * offset));
    }
    return observation(plan, Outcome.Ending.EXITED, 0, 0, analysis.finish(), false);
  }

  Step step(int thread, StepKind kind, int offset, long address) {
    RunThread who =
        new RunThread(thread, ThreadName.MAIN.child(thread), Site.UNKNOWN, Context.NONE);
    return new Step(who, kind, contexts.of(site(offset), Context.NONE), 1, address, 4, 7);
  }

  static Observation quiet(Plan plan) {
    return observation(plan, Outcome.Ending.EXITED, 0, 0, Discoveries.NONE, false);
  }

  static Observation withBrokenHold(Plan plan) {
    return observation(plan, Outcome.Ending.EXITED, 0, 1, Discoveries.NONE, false);
  }

  static Observation newFailure(Plan plan) {
    return observation(plan, Outcome.Ending.KILLED, 0, 0, Discoveries.NONE, true);
  }

  static Observation observation(
      Plan plan,
      Outcome.Ending ending,
      long switchPoints,
      long brokenHolds,
      Discoveries discoveries,
      boolean isNewFailure) {
    Outcome.Tally tally =
        new Outcome.Tally(
            3,
            0,
            switchPoints,
            0,
            Duration.ZERO,
            brokenHolds,
            0,
            0,
            false,
            Duration.ZERO,
            0,
            Duration.ZERO,
            Duration.ZERO,
            0);
    Outcome.Output output = new Outcome.Output(OptionalLong.empty(), "", "");
    Outcome outcome = new Outcome(ending, 0, null, List.of(), List.of(), tally, output);
    return new Observation(plan, outcome, discoveries, List.of(), LongList.of(), isNewFailure);
  }

  /** The plans that the strategy proposes, each of which it then learns from. */
  static List<Plan> drive(Strategy strategy, int count, Function<Plan, Observation> run) {
    List<Plan> plans = new ArrayList<>();
    while (plans.size() < count) {
      plans.add(strategy.propose().orElseThrow());
      strategy.learn(run.apply(plans.getLast()));
    }
    return plans;
  }
}

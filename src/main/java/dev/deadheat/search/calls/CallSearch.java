package dev.deadheat.search.calls;

import dev.deadheat.analysis.calls.CallGraph;
import dev.deadheat.model.plan.CallControl;
import dev.deadheat.model.plan.Plan;
import dev.deadheat.model.plan.Policy;
import dev.deadheat.model.run.Outcome;
import dev.deadheat.search.Observation;
import dev.deadheat.search.Strategy;
import it.unimi.dsi.fastutil.longs.LongList;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Optional;
import java.util.SplittableRandom;

/** CONZZER's search (section III-B): holds threads so that possible call pairs come about. */
public final class CallSearch implements Strategy {
  /** Beyond this, the holds on SQLite cost more time than they gain. */
  private static final int MOST_SELECTED = 4096;

  /** Algorithm 2 stays at one pair a run while that succeeds, however many are waiting. */
  private static final int LEAST_ONE_IN = 256;

  /** What the probe's clock charges for a switch point, in nanoseconds. A step costs 1. */
  private static final long TIME_OF_A_SWITCH_POINT = 500;

  private final CallGraph graph;
  private final CallControl.Kind control;
  private final SplittableRandom random;
  private final PossiblePairs possible;
  private final IdentityHashMap<Plan, LongList> running = new IdentityHashMap<>();
  private int selectCount = 1;
  private long runLength;

  public CallSearch(CallGraph graph, CallControl.Kind control, SplittableRandom random) {
    this.graph = graph;
    this.control = control;
    this.random = random;
    possible = new PossiblePairs(graph, random);
  }

  @Override
  public Optional<Plan> propose() {
    LongList selected = possible.select(Math.max(selectCount, possible.deferred() / LEAST_ONE_IN));
    List<CallControl.Pair> pairs = selected.longStream().mapToObj(graph::named).toList();
    Policy policy = Policy.nonPreemptive(random.nextLong());
    Plan plan = Plan.of(policy.controlling(new CallControl(control, holdTime(), 0, pairs)));
    running.put(plan, selected);
    return Optional.of(plan);
  }

  /** From one slice to a whole run. Long holds meet more, and short ones leave room for more. */
  private long holdTime() {
    double slices = Math.max(2, (double) runLength / Policy.USUAL_SLICE);
    return (long) (Policy.USUAL_SLICE * Math.pow(slices, random.nextDouble()));
  }

  @Override
  public void learn(Observation observation) {
    possible.addCovered(observation.newCallPairs());
    Outcome.Tally tally = observation.outcome().tally();
    runLength = tally.steps() + tally.switchPoints() * TIME_OF_A_SWITCH_POINT;
    LongList selected = running.remove(observation.plan());
    if (selected != null && selected.longStream().noneMatch(graph::isCovered)) {
      boolean isRoundOver = selected.size() < selectCount || selectCount == MOST_SELECTED;
      selectCount = isRoundOver ? 1 : 2 * selectCount;
    }
  }
}

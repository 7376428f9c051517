package dev.deadheat.search;

import dev.deadheat.analysis.CallGraph;
import dev.deadheat.model.CallControl;
import dev.deadheat.model.Outcome;
import dev.deadheat.model.Plan;
import dev.deadheat.model.Policy;
import it.unimi.dsi.fastutil.longs.LongList;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Optional;
import java.util.SplittableRandom;

/** CONZZER's search (section III-B): holds threads so that possible call pairs come about. */
final class CallSearch implements Strategy {
  private static final int MOST_SELECTED = Integer.getInteger("most", 4096);
  private static final int MODE = Integer.getInteger("mode", 0);
  private static final double SPAN = Integer.getInteger("span", 100) / 100.0;

  private final CallGraph graph;
  private final CallControl.Kind control;
  private final SplittableRandom random;
  private final PossiblePairs possible;
  private final IdentityHashMap<Plan, LongList> running = new IdentityHashMap<>();
  private int selectCount = 1;
  private long runLength;

  CallSearch(CallGraph graph, CallControl.Kind control, SplittableRandom random) {
    this.graph = graph;
    this.control = control;
    this.random = random;
    possible = new PossiblePairs(graph, random);
  }

  @Override
  public Optional<Plan> propose() {
    LongList selected = possible.select(selectCount);
    List<CallControl.Pair> pairs = selected.longStream().mapToObj(graph::named).toList();
    Policy policy = Policy.calm(random.nextLong());
    Plan plan = Plan.of(policy.controlling(new CallControl(control, holdTime(), 0, pairs)));
    running.put(plan, selected);
    return Optional.of(plan);
  }

  /** Long holds meet more, and short ones leave room for more holds. */
  private long holdTime() {
    double span = Math.max(2, (double) runLength / Policy.USUAL_SLICE);
    return (long) (Policy.USUAL_SLICE * Math.pow(span, SPAN * random.nextDouble()));
  }

  @Override
  public void learn(Observation observation) {
    possible.addCovered(observation.newCallPairs());
    Outcome.Tally tally = observation.outcome().tally();
    runLength = tally.steps() + tally.choices() * 500;
    LongList selected = running.remove(observation.plan());
    if (selected == null) {
      return;
    }
    if (MODE == 1) {
      selectCount = 1 << random.nextInt(Integer.numberOfTrailingZeros(MOST_SELECTED) + 1);
    } else if (MODE == 2) {
      selectCount = MOST_SELECTED;
    } else if (selected.longStream().noneMatch(graph::isCovered)) {
      boolean isRoundOver = selected.size() < selectCount || selectCount == MOST_SELECTED;
      selectCount = isRoundOver ? 1 : 2 * selectCount;
    }
  }
}

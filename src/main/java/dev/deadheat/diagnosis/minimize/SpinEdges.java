package dev.deadheat.diagnosis.minimize;

import dev.deadheat.model.plan.Chain;
import dev.deadheat.model.plan.Point;
import dev.deadheat.model.plan.Site;
import dev.deadheat.model.run.Step;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;

/**
 * Takes the points out of spin loops. A thread that stops at a point in a late lap counts as
 * spin-blocked, so the holds of others are given up. A step that must come after such a lap waits
 * instead until the spinner has come to its next call.
 */
final class SpinEdges {
  /** After this many, the probe takes a thread to be spin-blocked. */
  private static final int EARLY_LAPS = 3;

  private record Read(Site site, long address, long value) {}

  private final List<Step> steps;
  private final Map<Point, Integer> times = new HashMap<>();
  private final Map<Point, Integer> lateLaps = new HashMap<>();

  private SpinEdges(List<Step> steps) {
    this.steps = steps;
    Map<Integer, Map<Read, Integer>> laps = new HashMap<>();
    for (int time = 0; time < steps.size(); time++) {
      Step step = steps.get(time);
      times.put(Point.at(step), time);
      Map<Read, Integer> own = laps.computeIfAbsent(step.thread().number(), _ -> new HashMap<>());
      Read read = new Read(step.site(), step.address(), step.value());
      if (!step.kind().isRead() && step.role() != Step.Role.REFUSED) {
        laps.remove(step.thread().number());
      } else if (own.merge(read, 1, Integer::sum) > EARLY_LAPS) {
        lateLaps.put(Point.at(step), time);
      }
    }
  }

  static List<Edge> without(List<Step> steps, List<Edge> edges) {
    SpinEdges spins = new SpinEdges(steps);
    return edges.stream().flatMap(edge -> spins.outsideLoops(edge).stream()).distinct().toList();
  }

  private Optional<Edge> outsideLoops(Edge edge) {
    Chain chain = edge.chain();
    Integer lap = lateLaps.get(chain.first());
    Integer after = times.get(chain.last());
    if (lateLaps.containsKey(chain.last())) {
      return Optional.empty();
    }
    if (lap == null) {
      return Optional.of(edge);
    }
    if (after == null || edge.kind() != Edge.Kind.CONFLICT) {
      return Optional.empty();
    }
    return IntStream.range(lap + 1, steps.size())
        .filter(time -> steps.get(time).thread().number() == steps.get(lap).thread().number())
        .boxed()
        .findFirst()
        .filter(next -> next > after && !steps.get(next).kind().isAccess())
        .map(next -> Chain.of(chain.last().with(Point.Flag.MEET), Point.at(steps.get(next))))
        .map(witness -> new Edge(witness, edge.kind(), edge.time()))
        .or(() -> Optional.of(edge));
  }
}

package dev.deadheat.diagnosis.minimize;

import dev.deadheat.model.plan.Chain;
import dev.deadheat.model.plan.Point;
import dev.deadheat.model.run.Failure;
import dev.deadheat.model.run.RunThread;
import dev.deadheat.model.run.Step;
import dev.deadheat.model.run.StepKind;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** A fork copies all memory, so it is in order with the steps of every other thread. */
final class ForkEdges {
  private static final int MOST_FORKS = 4;
  private static final int MOST_THREADS = 16;

  private final List<Edge> edges = new ArrayList<>();
  private final List<Step> steps;
  private final boolean isStuck;

  private ForkEdges(List<Step> steps, boolean isStuck) {
    this.isStuck = isStuck;
    this.steps = steps;
  }

  /** Of the forks that led to the failing process; or else of the last few. */
  static List<Edge> find(List<Step> steps, @Nullable Failure failure) {
    List<Integer> forks =
        IntStream.range(0, steps.size())
            .filter(time -> steps.get(time).kind() == StepKind.FORK)
            .boxed()
            .toList();
    List<Integer> ancestors =
        forks.stream()
            .filter(
                time ->
                    failure != null
                        && failure.culprit().thread().name().isFrom(steps.get(time).forkedChild()))
            .toList();
    ForkEdges finder = new ForkEdges(steps, failure != null && failure.isStuck());
    (ancestors.isEmpty() ? forks : ancestors)
        .reversed().stream().limit(MOST_FORKS).forEach(finder::addFork);
    return finder.edges;
  }

  private void addFork(int time) {
    Step fork = steps.get(time);
    Map<RunThread, List<Step>> earlier = byThread(steps.subList(0, time));
    Map<RunThread, List<Step>> later = byThread(steps.subList(time, steps.size()));
    later.keySet().stream()
        .filter(
            thread ->
                !thread.equals(fork.thread())
                    && thread.name().sharesMemoryWith(fork.thread().name()))
        .limit(MOST_THREADS)
        .forEach(
            thread ->
                addThread(
                    earlier.getOrDefault(thread, List.of()),
                    fork,
                    later.getOrDefault(thread, List.of())));
  }

  private static Map<RunThread, List<Step>> byThread(List<Step> steps) {
    return steps.stream()
        .collect(Collectors.groupingBy(Step::thread, LinkedHashMap::new, Collectors.toList()));
  }

  private void addThread(List<Step> earlier, Step fork, List<Step> later) {
    int known = edges.size();
    Map<Long, Step> held = new LinkedHashMap<>();
    for (Step step : earlier) {
      if (step.kind().isAcquisition()) {
        held.put(step.address(), step);
      } else if (step.kind() == StepKind.UNLOCK) {
        held.remove(step.address());
      }
    }
    for (Step release : later) {
      Step acquisition = release.kind() == StepKind.UNLOCK ? held.remove(release.address()) : null;
      if (acquisition != null) {
        add(acquisition, fork, Edge.Kind.CONFLICT);
        add(fork, release, Edge.Kind.CONFLICT);
      }
    }
    // To a child that is stuck it does not matter how far the holder of its lock had got.
    if (isStuck && edges.size() > known) {
      return;
    }
    if (!earlier.isEmpty()) {
      add(earlier.getLast(), fork, Edge.Kind.FRONTIER);
    }
    add(fork, later.getFirst(), Edge.Kind.FRONTIER);
  }

  /** The child may fail long after, so these count as the last edges of the run. */
  private void add(Step before, Step after, Edge.Kind kind) {
    edges.add(new Edge(Chain.of(Point.at(before), Point.at(after)), kind, steps.size()));
  }
}

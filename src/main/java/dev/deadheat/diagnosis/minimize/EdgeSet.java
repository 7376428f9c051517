package dev.deadheat.diagnosis.minimize;

import dev.deadheat.model.plan.Chain;
import dev.deadheat.model.plan.Plan;
import dev.deadheat.model.run.Step;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;

/** The edges of one failing run. They grow when a run keeps to them all and yet does not fail. */
final class EdgeSet {
  private static final int MOST_ESCAPES = 6;

  private final Function<List<List<Step>>, List<Edge>> finder;
  private final Function<Plan, Optional<Trials.Recorded>> recorder;
  private final List<List<Step>> escapes = new ArrayList<>();
  private List<Edge> edges;

  /** {@code finder} gives the edges in order of time, from the steps of such runs. */
  EdgeSet(
      Function<List<List<Step>>, List<Edge>> finder,
      Function<Plan, Optional<Trials.Recorded>> recorder) {
    this.finder = finder;
    this.recorder = recorder;
    edges = finder.apply(List.of());
  }

  List<Edge> all() {
    return edges;
  }

  /** Returns whether the plan's run showed a new edge. */
  boolean learnFrom(Plan escape) {
    if (escapes.size() == MOST_ESCAPES) {
      return false;
    }
    recorder.apply(escape).ifPresent(run -> escapes.add(run.trace()));
    List<Edge> known = edges;
    edges = finder.apply(escapes);
    return !new HashSet<>(known).containsAll(edges);
  }

  /** Of chains that are among the edges. */
  List<Chain> inTime(List<Chain> order) {
    Set<Chain> chosen = Set.copyOf(order);
    return edges.stream().map(Edge::chain).filter(chosen::contains).distinct().toList();
  }
}

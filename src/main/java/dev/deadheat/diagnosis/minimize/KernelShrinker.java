package dev.deadheat.diagnosis.minimize;

import dev.deadheat.analysis.races.Catalog;
import dev.deadheat.diagnosis.minimize.Trials.Recorded;
import dev.deadheat.model.launch.Guest;
import dev.deadheat.model.plan.Chain;
import dev.deadheat.model.plan.Point;
import dev.deadheat.model.plan.Site;
import dev.deadheat.model.plan.ThreadName;
import dev.deadheat.model.run.Failure;
import dev.deadheat.model.run.Step;
import dev.deadheat.model.run.StepKind;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;

/**
 * Shrinks the failure of a kernel. Its runs are too slow to try every edge, and the crash may come
 * long after the race. So the plan that brought it about says where to look first.
 */
final class KernelShrinker {
  private final Catalog catalog;
  private final Trials trials;
  private final Recorded failing;
  private final Set<Site> planned;
  private final Set<Point> setUp;

  KernelShrinker(Catalog catalog, Trials trials, Recorded failing) {
    this.catalog = catalog;
    this.trials = trials;
    this.failing = failing;
    planned =
        failing.run().plan().chains().stream()
            .flatMap(chain -> chain.points().stream())
            .map(Point::site)
            .collect(Collectors.toSet());
    setUp =
        failing.trace().stream()
            .takeWhile(step -> step.kind() != StepKind.CREATE)
            .filter(step -> step.canBeHeld() && step.thread().name().equals(ThreadName.MAIN))
            .map(Point::at)
            .collect(Collectors.toSet());
  }

  /**
   * First by the conflicts in the workload's own calls. If those do not make the failure certain,
   * then by all conflicts and each passing of the turn, which together fix the run.
   */
  Optional<Shrinker.Result> shrinkWith(Shrinker shrinker) {
    shrinker.allowForChance();
    Failure failure = failing.run().outcome().failure();
    List<Step> near = nearAmong(failing.trace());
    Optional<Shrinker.Result> first =
        shrinkBy(
            shrinker,
            escapes ->
                EdgeFinder.find(
                    near, failure, catalog, escapes.stream().map(this::nearAmong).toList()));
    if (first.filter(shrinker::isSettled).isPresent()) {
      return first;
    }
    int failures = first.map(result -> result.rate().failures()).orElse(0);
    return shrinkBy(
            shrinker, escapes -> EdgeFinder.findFrom(0, failing.trace(), failure, catalog, escapes))
        .filter(result -> result.rate().failures() > failures)
        .or(() -> first);
  }

  private Optional<Shrinker.Result> shrinkBy(
      Shrinker shrinker, Function<List<List<Step>>, List<Edge>> finder) {
    return shrinker.shrink(new EdgeSet(finder, trials::record), this::likeliestLast);
  }

  private List<Step> nearAmong(List<Step> steps) {
    return steps.stream()
        .filter(step -> !catalog.isRemote(step) || planned.contains(step.site()))
        .toList();
  }

  private List<Edge> likeliestLast(List<Edge> edges) {
    return edges.stream()
        .filter(edge -> !isCertain(edge.chain()))
        .sorted(Comparator.comparingLong(this::likelihoodOf))
        .toList();
  }

  /** An order of two steps that came about says more than a step that had yet to come. */
  private long likelihoodOf(Edge edge) {
    long plannedPoints =
        edge.chain().points().stream().filter(point -> planned.contains(point.site())).count();
    return plannedPoints + (edge.kind() == Edge.Kind.CONFLICT ? 2 : 0);
  }

  /** What the first task did before it started another comes before all that the others do. */
  private boolean isCertain(Chain chain) {
    ThreadName second = chain.last().thread();
    return setUp.contains(chain.first())
        && !Guest.KERNEL_THREAD.equals(second)
        && !Guest.INTERRUPT.equals(second);
  }
}

package dev.deadheat.diagnosis.minimize;

import dev.deadheat.model.finding.Story;
import dev.deadheat.model.plan.Chain;
import dev.deadheat.model.plan.Point;
import dev.deadheat.model.plan.Switch;
import dev.deadheat.model.run.Step;
import java.util.List;
import java.util.Optional;

/**
 * An order that may be the cause of a failure, with how often it failed.
 *
 * @param told the failing run whose steps its points name
 * @param start the switches of that run which are played before the order takes over; often none
 * @param isCutShort whether shrinking stopped before each chain was shown to be needed
 */
record Hypothesis(
    Trials.Recorded told,
    List<Switch> start,
    List<Chain> order,
    Story.Rate rate,
    boolean isCutShort) {
  private static final double LEAST_FAILURES_OF_A_CAUSE = 0.9;

  /** Whether the failure comes with it often enough for it to be called the cause. */
  boolean isSufficient() {
    return rate.share() >= LEAST_FAILURES_OF_A_CAUSE;
  }

  Hypothesis withOrder(List<Chain> other) {
    return new Hypothesis(told, start, other, rate, isCutShort);
  }

  Hypothesis withTold(Trials.Recorded other) {
    return new Hypothesis(other, start, order, rate, isCutShort);
  }

  List<Point> points() {
    return Chain.pointsOf(order).map(Point::withoutFlags).distinct().toList();
  }

  /** Empty if the run did not get there. */
  Optional<Step> stepAt(Chain chain, Point point) {
    return told.trace().stream().filter(step -> chain.admits(point, step)).findFirst();
  }

  List<Step> stepsOf(Chain chain) {
    return chain.points().stream().flatMap(point -> stepAt(chain, point).stream()).toList();
  }

  List<Step> steps() {
    return order.stream().flatMap(chain -> stepsOf(chain).stream()).distinct().toList();
  }

  boolean leadsToOneOf(Chain chain, List<Step> steps) {
    return stepAt(chain, chain.last()).filter(steps::contains).isPresent();
  }

  /** Whether the run took both steps of the chain, and on the same memory. */
  boolean isConflict(Chain chain) {
    List<Step> steps = stepsOf(chain);
    return steps.size() == 2 && steps.getFirst().overlaps(steps.getLast());
  }

  /** In another run, the same arrival of a loop may be at other memory. */
  boolean keepsConflictsOf(Hypothesis other) {
    return order.stream()
        .filter(other::isConflict)
        .allMatch(
            chain ->
                isConflict(chain)
                    || (stepAt(chain, chain.first()).isPresent()
                        && stepAt(chain, chain.last()).isEmpty()));
  }
}

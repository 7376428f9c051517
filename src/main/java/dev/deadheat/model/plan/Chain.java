package dev.deadheat.model.plan;

import dev.deadheat.model.run.Step;
import java.util.List;
import java.util.stream.Stream;

/** Points in the order in which they must be passed. Chains do not wait for each other. */
public record Chain(List<Point> points) {
  public static Chain of(Point... points) {
    return new Chain(List.of(points));
  }

  /** Makes the choice at exactly this step. */
  public static Chain choosing(Step step, Choice choice) {
    return of(Point.at(step).choosing(choice));
  }

  /** Both threads are held at their points; the leader steps, and then the follower. */
  public static Chain witness(Point leader, Point follower) {
    return of(leader.with(Point.Flag.MEET), follower.with(Point.Flag.AT_ONCE));
  }

  /** Whether it decides what happens at a step, and not when that is taken. */
  public boolean isChoice() {
    return first().isChoice();
  }

  public static Stream<Choice> choicesOf(List<Chain> order) {
    return order.stream().flatMap(chain -> Stream.ofNullable(chain.first().choice()));
  }

  public static Stream<Point> pointsOf(List<Chain> order) {
    return order.stream().flatMap(chain -> chain.points.stream());
  }

  public static Stream<Site> sitesOf(List<Chain> order) {
    return pointsOf(order).map(Point::site);
  }

  public boolean crossesProcesses() {
    return points.stream()
            .flatMap(point -> Stream.ofNullable(point.thread()))
            .map(ThreadName::process)
            .distinct()
            .count()
        > 1;
  }

  public Point first() {
    return points.getFirst();
  }

  public Point last() {
    return points.getLast();
  }

  /**
   * Whether the step is at that point. A point for any thread leaves out those that others name.
   */
  public boolean admits(Point point, Step step) {
    return point.admits(step)
        && (point.thread() != null
            || points.stream().noneMatch(other -> step.thread().name().equals(other.thread())));
  }

  public SitePair sites() {
    return SitePair.of(first().site(), last().site());
  }

  /** The same two points in the other order. */
  public Chain swapped() {
    Point leader = last().withoutFlags();
    Point follower = first().withoutFlags();
    return first().flags().contains(Point.Flag.MEET)
        ? witness(leader, follower)
        : of(leader, follower);
  }
}

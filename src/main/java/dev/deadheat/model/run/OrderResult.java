package dev.deadheat.model.run;

import dev.deadheat.model.plan.Point;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * How far a run kept to its order. Points are the schedule's, and stacks are this build's.
 *
 * @param reached the points that some thread came to
 * @param breach the first hold that was given up; null if none was
 */
public record OrderResult(Set<Point> reached, @Nullable Breach breach) {
  /**
   * A thread was held at one point for another, which did not come.
   *
   * @param obstacle where the thread of the awaited point was meanwhile; null if it had ended, or
   *     was not known
   */
  public record Breach(Point held, Point awaited, Cause cause, @Nullable ThreadStack obstacle) {}

  /** What the awaited thread did instead. */
  public enum Cause {
    /** It slept until the held thread went on: on a lock, say. */
    BLOCKED,
    /** The order itself held it. */
    HELD,
    /** It ran or slept for longer than a hold may last. */
    BUSY,
    /** It had ended, or had not been created. */
    ABSENT
  }
}

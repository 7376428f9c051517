package dev.deadheat.model.finding;

import dev.deadheat.model.Labelled;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The order that leads to a failure.
 *
 * @param steps empty if no particular order is needed, or none could be named
 * @param rate how often that order failed under fresh seeds
 */
public record Story(List<Activity> steps, Rate rate, @Nullable Swap swap, Set<Caveat> caveats) {

  public record Rate(int failures, int runs) {
    /** Chance alone gives this many standard errors about once in 700 comparisons. */
    private static final double CLEAR_Z = 3;

    public boolean isAlways() {
      return runs > 0 && failures == runs;
    }

    public double share() {
      return runs == 0 ? 0 : (double) failures / runs;
    }

    /** The pooled z-test for two proportions. */
    public boolean isClearlyAbove(Rate other) {
      if (runs == 0 || other.runs == 0 || share() <= other.share()) {
        return false;
      }
      double pooled = (double) (failures + other.failures) / (runs + other.runs);
      double error = Math.sqrt(pooled * (1 - pooled) * (1.0 / runs + 1.0 / other.runs));
      return share() - other.share() >= CLEAR_Z * error;
    }
  }

  /** The rate with one step moved after a later one. Steps count from 1. */
  public record Swap(int step, int afterStep, Rate rate) {}

  /** What a reader must know to weigh the story. */
  public enum Caveat implements Labelled {
    /** No order failed clearly more often than its opposite. */
    NOT_ISOLATED,
    /** The rates are of runs in which more than its steps went as in the saved one. */
    IN_CONTEXT,
    /** Shrinking ran out of time or runs. */
    CUT_SHORT,
    /** The saved schedule did not always bring the failure again. */
    UNREPEATABLE
  }

  public boolean needsNoOrder() {
    return steps.isEmpty() && rate.isAlways() && !has(Caveat.NOT_ISOLATED);
  }

  public boolean has(Caveat caveat) {
    return caveats.contains(caveat);
  }

  /** Whether the steps were shown to cause the failure. */
  public boolean isIsolated() {
    return !steps.isEmpty()
        && !has(Caveat.NOT_ISOLATED)
        && (swap == null || rate.isClearlyAbove(swap.rate()));
  }
}

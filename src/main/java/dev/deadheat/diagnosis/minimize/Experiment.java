package dev.deadheat.diagnosis.minimize;

import dev.deadheat.model.plan.SitePair;
import java.util.List;

/**
 * A hypothesis that has been compared with its opposite.
 *
 * @param races the proved races that its order decides, the last first
 */
record Experiment(Hypothesis hypothesis, List<SitePair> races, OppositeOrder opposite) {
  private static final double MOST_FAILURES_OF_A_CLEAR_OPPOSITE = 0.4;

  boolean isConfirmed() {
    return hypothesis.rate().isClearlyAbove(opposite.rate());
  }

  /** Whether the failure always comes with the order, and mostly goes with its opposite. */
  boolean isSettled() {
    return hypothesis.rate().isAlways()
        && isConfirmed()
        && opposite.rate().share() <= MOST_FAILURES_OF_A_CLEAR_OPPOSITE;
  }

  boolean isBetterThan(Experiment other) {
    if (isSettled() && other.isSettled()) {
      return hypothesis.points().size() <= other.hypothesis.points().size();
    }
    return rank() > other.rank()
        || (rank() == other.rank() && isConfirmed() && margin() >= other.margin());
  }

  private int rank() {
    return (isSettled() ? 4 : 0) + (isConfirmed() ? 2 : 0) + (hypothesis.isSufficient() ? 1 : 0);
  }

  private double margin() {
    return hypothesis.rate().share() - opposite.rate().share();
  }
}

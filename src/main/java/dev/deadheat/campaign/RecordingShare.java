package dev.deadheat.campaign;

import dev.deadheat.model.run.Outcome;
import dev.deadheat.model.run.Recording;

/**
 * Keeps recording to a small share of a hunt. Costs are estimated from counts, in nanoseconds, and
 * not measured, so that a seed repeats a hunt.
 */
final class RecordingShare {
  private static final long RUN_COST = 500_000;
  private static final long SERVER_RUN_COST = 30_000_000;
  private static final long STEP_COST = 2;
  private static final long SWITCH_POINT_COST = 40;
  private static final long RECORDED_STEP_COST = 15;
  private static final long EVENT_COST = 600;

  /** Enough to record the first runs of all but long programs, in which deep pairs show. */
  private static final long ALLOWANCE = 200_000_000;

  private static final int SHARE_DIVISOR = 8;

  /** The steps of a kernel have deep stacks and many rivals, and cost more than is estimated. */
  private static final int MEASURED_DIVISOR = 40;

  /** After each so many recordings with no news, one is charged its cost once more. */
  private static final int PATIENCE = 40;

  private static final int MOST_SURCHARGE = 7;

  private static final long MOST_STEPS_A_SITE = 1 << 17;

  private final boolean isEstimated;
  private final long runCost;
  private long balance = ALLOWANCE;
  private long lastCost;
  private int timesWithNoNews;
  private long stepsASite = 2048;

  /** Where runs do not repeat anyway, their time is measured. */
  RecordingShare(boolean isEstimated, boolean hasClient) {
    runCost = hasClient ? SERVER_RUN_COST : RUN_COST;
    this.isEstimated = isEstimated;
  }

  Recording next(boolean isNeeded) {
    return isNeeded || balance >= lastCost ? Recording.distinct(stepsASite) : Recording.NOTHING;
  }

  /** For each run that was recorded. */
  void noteResult(boolean hasNews) {
    timesWithNoNews = hasNews ? 0 : timesWithNoNews + 1;
  }

  void charge(Outcome.Tally tally, Recording recording, long events) {
    balance +=
        !isEstimated
            ? tally.elapsed().toNanos() / MEASURED_DIVISOR
            : (runCost + tally.steps() * STEP_COST + tally.switchPoints() * SWITCH_POINT_COST)
                / SHARE_DIVISOR;
    if (recording.hasSteps()) {
      lastCost = tally.steps() * RECORDED_STEP_COST + events * EVENT_COST;
      balance -= lastCost * (1 + Math.min(timesWithNoNews / PATIENCE, MOST_SURCHARGE));
      stepsASite = tally.isSampled() ? Math.min(2 * stepsASite, MOST_STEPS_A_SITE) : stepsASite;
    }
  }
}

package dev.deadheat.diagnosis;

import dev.deadheat.model.Effect;
import dev.deadheat.model.Outcome;
import dev.deadheat.model.Recording;
import dev.deadheat.model.Step;
import dev.deadheat.model.Symptom;
import dev.deadheat.model.TraceSink;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;

/** The steps of a run that lead up to its failure. */
final class StepLog implements TraceSink {
  private static final int MOST_STEPS = 200_000;

  /** In a hang, later arrivals at a site are the endless loop itself. */
  private static final int MOST_ARRIVALS_IN_A_HANG = 64;

  private final boolean isHang;
  private final Deque<Step> steps = new ArrayDeque<>();

  StepLog(Symptom symptom) {
    isHang = symptom.effect() == Effect.HANG;
  }

  /** What to record of a run that will be about as long as this one. */
  Recording recordingLike(Outcome earlier) {
    return Recording.everyStepFrom(isHang ? 0 : Math.max(0, earlier.tally().steps() - MOST_STEPS));
  }

  @Override
  public void step(Step step) {
    if (isHang
        && (step.nth() > MOST_ARRIVALS_IN_A_HANG
            || step.nth() == 0
            || steps.size() == MOST_STEPS)) {
      return;
    }
    if (steps.size() == MOST_STEPS) {
      steps.removeFirst();
    }
    steps.addLast(step);
  }

  List<Step> steps() {
    return List.copyOf(steps);
  }
}

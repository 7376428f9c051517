package dev.deadheat.diagnosis.describe;

import dev.deadheat.diagnosis.minimize.Diagnosis;
import dev.deadheat.diagnosis.orders.OrderFix;
import dev.deadheat.model.finding.Symptom;
import dev.deadheat.model.plan.SitePair;
import dev.deadheat.model.run.Outcome;
import java.time.Duration;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * A failure as triage files it.
 *
 * @param stall the smallest that causes it, if it is a timing assumption
 * @param expected the right output, if the output is what differs
 * @param fix null unless it needs weak memory
 */
public record FailureCase(
    Diagnosis diagnosis,
    long foundAtRun,
    @Nullable Duration stall,
    Outcome.@Nullable Output expected,
    @Nullable OrderFix fix) {
  public FailureCase(
      Diagnosis diagnosis,
      long foundAtRun,
      @Nullable Duration stall,
      Outcome.@Nullable Output expected) {
    this(
        diagnosis,
        foundAtRun,
        stall,
        expected,
        diagnosis.run().outcome().hasWeakChoice() ? OrderFix.UNKNOWN : null);
  }

  public FailureCase mendedBy(OrderFix other) {
    return new FailureCase(diagnosis, foundAtRun, stall, expected, other);
  }

  public Symptom symptom() {
    return diagnosis.run().symptom();
  }

  public FailureCase withRacesAmong(Set<SitePair> proved) {
    return new FailureCase(diagnosis.withRacesAmong(proved), foundAtRun, stall, expected, fix);
  }

  public boolean isTimingAssumption() {
    return stall != null;
  }
}

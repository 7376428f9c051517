package dev.deadheat.diagnosis.describe;

import dev.deadheat.diagnosis.minimize.Diagnosis;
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
 */
public record FailureCase(
    Diagnosis diagnosis,
    long foundAtRun,
    @Nullable Duration stall,
    Outcome.@Nullable Output expected) {
  public Symptom symptom() {
    return diagnosis.run().symptom();
  }

  public FailureCase withRacesAmong(Set<SitePair> proved) {
    return new FailureCase(diagnosis.withRacesAmong(proved), foundAtRun, stall, expected);
  }

  public boolean isTimingAssumption() {
    return stall != null;
  }
}

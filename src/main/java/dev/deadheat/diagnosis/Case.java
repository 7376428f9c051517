package dev.deadheat.diagnosis;

import dev.deadheat.model.Outcome;
import dev.deadheat.model.SitePair;
import dev.deadheat.model.Symptom;
import java.time.Duration;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * A failure as triage files it.
 *
 * @param stall the smallest that causes it, if it is a timing assumption
 * @param expected the right output, if the output is what differs
 */
record Case(
    Diagnosis diagnosis,
    long foundAtRun,
    @Nullable Duration stall,
    Outcome.@Nullable Output expected) {
  Symptom symptom() {
    return diagnosis.run().symptom();
  }

  Case withRacesAmong(Set<SitePair> proved) {
    return new Case(diagnosis.withRacesAmong(proved), foundAtRun, stall, expected);
  }

  boolean isTimingAssumption() {
    return stall != null;
  }
}

package dev.deadheat.model;

import java.time.Duration;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The input and the limits of a run, and what it records.
 *
 * @param timeLimit in real time
 * @param patience how long the clock may be moved on while threads are held
 * @param holdWork how much work other threads may do during holds
 * @param tolerated sites at which the heap guard lets a fault pass
 * @param input null unless inputs are fuzzed
 * @param guarded sites that the stack guard looks at even in a run that records nothing
 */
public record Conditions(
    Duration timeLimit,
    Duration patience,
    long holdWork,
    Set<Site> tolerated,
    Recording recording,
    @Nullable Input input,
    Set<Site> guarded,
    Pace pace) {
  public Conditions(
      Duration timeLimit,
      Duration patience,
      long holdWork,
      Set<Site> tolerated,
      Recording recording,
      @Nullable Input input) {
    this(timeLimit, patience, holdWork, tolerated, recording, input, Set.of(), Pace.PATIENT);
  }

  public Conditions guarding(Set<Site> sites) {
    return new Conditions(timeLimit, patience, holdWork, tolerated, recording, input, sites, pace);
  }

  public Conditions withTimeLimit(Duration limit) {
    return new Conditions(limit, patience, holdWork, tolerated, recording, input, guarded, pace);
  }

  public Conditions withPatience(Duration other) {
    return new Conditions(timeLimit, other, holdWork, tolerated, recording, input, guarded, pace);
  }

  public Conditions withHoldWork(long work) {
    return new Conditions(timeLimit, patience, work, tolerated, recording, input, guarded, pace);
  }

  public Conditions withPace(Pace other) {
    return new Conditions(
        timeLimit, patience, holdWork, tolerated, recording, input, guarded, other);
  }

  public Conditions tolerating(Set<Site> sites) {
    return new Conditions(timeLimit, patience, holdWork, sites, recording, input, guarded, pace);
  }

  public Conditions withRecording(Recording other) {
    return new Conditions(timeLimit, patience, holdWork, tolerated, other, input, guarded, pace);
  }

  public Conditions withInput(@Nullable Input other) {
    return new Conditions(
        timeLimit, patience, holdWork, tolerated, recording, other, guarded, pace);
  }
}

package dev.deadheat.model.run;

import dev.deadheat.model.plan.Pace;
import dev.deadheat.model.plan.Site;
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
 * @param guarded sites that the stack guard looks at even in a run that records nothing, and at
 *     which a misuse of a mutex ends the run
 */
public record RunOptions(
    Duration timeLimit,
    Duration patience,
    long holdWork,
    Set<Site> tolerated,
    Recording recording,
    @Nullable Input input,
    Set<Site> guarded,
    Pace pace) {
  public RunOptions(
      Duration timeLimit,
      Duration patience,
      long holdWork,
      Set<Site> tolerated,
      Recording recording,
      @Nullable Input input) {
    this(timeLimit, patience, holdWork, tolerated, recording, input, Set.of(), Pace.PATIENT);
  }

  public RunOptions guarding(Set<Site> sites) {
    return new RunOptions(timeLimit, patience, holdWork, tolerated, recording, input, sites, pace);
  }

  public RunOptions withTimeLimit(Duration limit) {
    return new RunOptions(limit, patience, holdWork, tolerated, recording, input, guarded, pace);
  }

  public RunOptions withPatience(Duration other) {
    return new RunOptions(timeLimit, other, holdWork, tolerated, recording, input, guarded, pace);
  }

  public RunOptions withHoldWork(long work) {
    return new RunOptions(timeLimit, patience, work, tolerated, recording, input, guarded, pace);
  }

  public RunOptions withPace(Pace other) {
    return new RunOptions(
        timeLimit, patience, holdWork, tolerated, recording, input, guarded, other);
  }

  public RunOptions tolerating(Set<Site> sites) {
    return new RunOptions(timeLimit, patience, holdWork, sites, recording, input, guarded, pace);
  }

  public RunOptions withRecording(Recording other) {
    return new RunOptions(timeLimit, patience, holdWork, tolerated, other, input, guarded, pace);
  }

  public RunOptions withInput(@Nullable Input other) {
    return new RunOptions(
        timeLimit, patience, holdWork, tolerated, recording, other, guarded, pace);
  }
}

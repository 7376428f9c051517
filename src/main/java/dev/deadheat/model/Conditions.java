package dev.deadheat.model;

import java.time.Duration;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The input and the limits of a run, and what it records.
 *
 * @param timeLimit in real time
 * @param patience how long the clock may be moved on while threads are held
 * @param holdWork how many steps other threads may take during holds
 * @param tolerated sites at which the heap guard lets a fault pass
 * @param input null unless inputs are fuzzed
 */
public record Conditions(
    Duration timeLimit,
    Duration patience,
    long holdWork,
    Set<Site> tolerated,
    Recording recording,
    @Nullable Input input) {

  public Conditions withTimeLimit(Duration limit) {
    return new Conditions(limit, patience, holdWork, tolerated, recording, input);
  }

  public Conditions withPatience(Duration other) {
    return new Conditions(timeLimit, other, holdWork, tolerated, recording, input);
  }

  public Conditions tolerating(Set<Site> sites) {
    return new Conditions(timeLimit, patience, holdWork, sites, recording, input);
  }

  public Conditions withRecording(Recording other) {
    return new Conditions(timeLimit, patience, holdWork, tolerated, other, input);
  }

  public Conditions withInput(@Nullable Input other) {
    return new Conditions(timeLimit, patience, holdWork, tolerated, recording, other);
  }
}

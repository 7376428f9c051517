package dev.deadheat.model;

import java.time.Duration;
import java.util.Set;

/**
 * The limits of a run, and what it records.
 *
 * @param timeLimit in real time
 * @param patience how long the clock may be moved on while threads are held
 * @param holdWork how many steps other threads may take during holds
 * @param tolerated sites at which the heap guard lets a fault pass
 */
public record Conditions(
    Duration timeLimit,
    Duration patience,
    long holdWork,
    Set<Site> tolerated,
    Recording recording) {
  public Conditions withTimeLimit(Duration limit) {
    return new Conditions(limit, patience, holdWork, tolerated, recording);
  }

  public Conditions withPatience(Duration other) {
    return new Conditions(timeLimit, other, holdWork, tolerated, recording);
  }

  public Conditions tolerating(Set<Site> sites) {
    return new Conditions(timeLimit, patience, holdWork, sites, recording);
  }

  public Conditions withRecording(Recording other) {
    return new Conditions(timeLimit, patience, holdWork, tolerated, other);
  }
}

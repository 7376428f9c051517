package dev.deadheat.analysis;

import java.util.List;

/**
 * What one run showed for the first time.
 *
 * @param leftThreadsRunning whether it began to exit with threads that it had not joined
 */
public record Discoveries(
    List<Candidate> candidates, List<LockCycle> cycles, boolean leftThreadsRunning) {
  public static final Discoveries NONE = new Discoveries(List.of(), List.of(), false);

  public boolean hasNews() {
    return !cycles.isEmpty() || candidates.stream().anyMatch(found -> found.variant() == 0);
  }
}

package dev.deadheat.runner.kernel;

import java.time.Duration;
import java.util.Optional;

/**
 * Ends the runs of a workload that loops until it wins its race. A plan wins in one of the first
 * rounds or in none, so the rest would only use up the time.
 */
final class EndlessWorkload {
  /** A workload is taken for endless once it has come to no new site for this long. */
  private static final Duration SAME_WORK = Duration.ofSeconds(5);

  /** From then on, a run ends after so many system calls that come to no new site. */
  private static final long MOST_REPEATED_CALLS = 150;

  private boolean isEndless;
  private boolean hasEndedByItself;
  private boolean isCutShort;
  private long repeatedCalls;
  private long lastNews;

  void beginRun() {
    isCutShort = false;
    repeatedCalls = Long.MAX_VALUE;
  }

  /** Takes the plugin's count of such calls. True once, when the run is to be cut short. */
  boolean mustEndAt(long count) {
    lastNews = count < repeatedCalls || count == 0 ? System.nanoTime() : lastNews;
    repeatedCalls = count;
    if (isCutShort || hasEndedByItself || count < MOST_REPEATED_CALLS) {
      return false;
    }
    isEndless |= System.nanoTime() - lastNews > SAME_WORK.toNanos();
    isCutShort = isEndless;
    return isCutShort;
  }

  void noteEnd() {
    hasEndedByItself |= !isEndless;
  }

  Optional<String> note() {
    return Optional.of(
            "The workload repeated itself for %d s, so each run was ended after its first rounds."
                .formatted(SAME_WORK.toSeconds()))
        .filter(_ -> isEndless);
  }
}

package dev.deadheat.campaign;

import dev.deadheat.model.Durations;
import dev.deadheat.model.finding.HuntResult;
import java.time.Duration;
import java.util.Optional;

/** Says when a search has gone on long enough. */
final class Budget {
  /**
   * With no budget given, a hunt ends after this many runs with no news and nothing left to try.
   */
  private static final long QUIET_RUNS = 300;

  private static final Duration QUIET_TIME = Duration.ofSeconds(20);

  /** Whoever asks to reproduce knows of a failure, so it is worth looking longer. */
  private static final int PERSISTENCE = 5;

  private static final Duration LEAST_FOR_A_RUN = Duration.ofSeconds(3);

  private final Settings settings;
  private final long start = System.nanoTime();
  private long newsAtRun;
  private Duration newsAtTime = Duration.ZERO;

  Budget(Settings settings) {
    this.settings = settings;
  }

  Duration elapsed() {
    return Duration.ofNanos(System.nanoTime() - start);
  }

  void noteNews(long runs) {
    newsAtRun = runs;
    newsAtTime = elapsed();
  }

  /** It can be negative. */
  Duration left() {
    Duration time = settings.time();
    Duration ofCommand = settings.deadline().leftToSearch();
    return time == null ? ofCommand : Durations.min(ofCommand, time.minus(elapsed()));
  }

  /** The limit, or the time that is left if that is less. */
  Duration within(Duration limit) {
    return Durations.min(limit, left());
  }

  /** The same for a run of the search, which must not be cut before a hang could show. */
  Duration withinOrSoonAfter(Duration limit) {
    return Durations.min(limit, Durations.max(left(), LEAST_FOR_A_RUN));
  }

  long runsLeft(long runs) {
    Long mostRuns = settings.runs();
    return mostRuns == null ? Long.MAX_VALUE : mostRuns - runs;
  }

  boolean isQuiet(long runs, int candidatesLeft, int factor) {
    // Inputs are found by the thousand runs, so only time counts for them.
    return (runs - newsAtRun >= QUIET_RUNS * factor && candidatesLeft == 0 && !settings.isFuzzing())
        || elapsed().minus(newsAtTime).compareTo(QUIET_TIME.multipliedBy(factor)) >= 0;
  }

  Optional<HuntResult.Stop> stop(long runs, int candidatesLeft) {
    if (settings.runs() == null && settings.time() == null) {
      boolean isQuiet =
          isQuiet(runs, candidatesLeft, settings.stopsAtFirstFailure() ? PERSISTENCE : 1);
      return isQuiet ? Optional.of(HuntResult.Stop.NOTHING_NEW) : Optional.empty();
    }
    boolean isSpent = runsLeft(runs) <= 0 || !left().isPositive();
    return isSpent ? Optional.of(HuntResult.Stop.BUDGET_SPENT) : Optional.empty();
  }
}

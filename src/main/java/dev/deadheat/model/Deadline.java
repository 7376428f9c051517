package dev.deadheat.model;

import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * When a command has to end. The search stops at {@code time}; what it has begun to diagnose gets a
 * little longer, so that the command ends within 15 s after that.
 *
 * @param start a {@link System#nanoTime}
 * @param time null if there is no limit
 */
public record Deadline(long start, @Nullable Duration time) {
  private static final Duration FOR_DIAGNOSIS = Duration.ofSeconds(9);
  private static final Duration FOR_THE_LAST_RUN = Duration.ofSeconds(11);
  private static final Duration NO_LIMIT = Duration.ofDays(10_000);

  public static Deadline after(@Nullable Duration time) {
    return new Deadline(System.nanoTime(), time);
  }

  /** It can be negative. */
  public Duration leftToSearch() {
    return time == null ? NO_LIMIT : time.minusNanos(System.nanoTime() - start);
  }

  public Duration leftToDiagnose() {
    return leftToSearch().plus(FOR_DIAGNOSIS);
  }

  /** Whether all that is under way must be abandoned. */
  public boolean hasPassed() {
    return leftToSearch().plus(FOR_THE_LAST_RUN).isNegative();
  }
}

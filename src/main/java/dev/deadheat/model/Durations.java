package dev.deadheat.model;

import java.time.Duration;
import java.util.Locale;

/** Lengths of time as people read them. */
public final class Durations {
  private Durations() {}

  public static String text(Duration length) {
    double nanoseconds = length.toNanos();
    if (nanoseconds < 999_500) {
      return Math.round(nanoseconds / 1e3) + " us";
    }
    if (nanoseconds < 999_500_000) {
      return Math.round(nanoseconds / 1e6) + " ms";
    }
    return String.format(Locale.ROOT, "%.1f s", nanoseconds / 1e9).replace(".0 ", " ");
  }

  public static Duration min(Duration a, Duration b) {
    return a.compareTo(b) <= 0 ? a : b;
  }

  public static Duration max(Duration a, Duration b) {
    return a.compareTo(b) >= 0 ? a : b;
  }
}

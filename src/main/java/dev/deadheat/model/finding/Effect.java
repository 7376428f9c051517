package dev.deadheat.model.finding;

import java.util.Locale;

/** What a finding does to the program, the most severe first. */
public enum Effect {
  CRASH,
  ABORT,
  USE_AFTER_FREE,
  DOUBLE_FREE,
  HEAP_OVERFLOW,
  USE_AFTER_RETURN,
  DEADLOCK,
  HANG,
  EXIT_STATUS,
  OUTPUT_DIFFERS,
  NONE_SEEN;

  /** The name in reports and schedules. */
  public String label() {
    return name().toLowerCase(Locale.ROOT).replace('_', '-');
  }

  public boolean isHeapFault() {
    return this == USE_AFTER_FREE || this == DOUBLE_FREE || this == HEAP_OVERFLOW;
  }
}

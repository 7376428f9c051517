package dev.deadheat.model.finding;

import dev.deadheat.model.Labelled;

/** What a finding does to the program, the most severe first. */
public enum Effect implements Labelled {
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
  MUTEX_MISUSE,
  NONE_SEEN;

  public boolean isHeapFault() {
    return this == USE_AFTER_FREE || this == DOUBLE_FREE || this == HEAP_OVERFLOW;
  }
}

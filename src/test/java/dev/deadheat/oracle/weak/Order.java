package dev.deadheat.oracle.weak;

import java.util.Locale;

/** A memory order. A fence may have any of them. */
enum Order {
  RELAXED,
  ACQUIRE,
  RELEASE,
  ACQ_REL,
  SEQ_CST;

  static Order of(String label) {
    return valueOf(label.toUpperCase(Locale.ROOT));
  }

  String label() {
    return name().toLowerCase(Locale.ROOT);
  }

  boolean acquires() {
    return this != RELAXED && this != RELEASE;
  }

  boolean releases() {
    return this != RELAXED && this != ACQUIRE;
  }

  /** Whether this gives all that the other does. */
  boolean covers(Order other) {
    return (acquires() || !other.acquires())
        && (releases() || !other.releases())
        && (this == SEQ_CST || other != SEQ_CST);
  }
}

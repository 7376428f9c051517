package dev.deadheat.report;

import java.util.Locale;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** One line of a suppression file of ThreadSanitizer's. */
record Suppression(Type type, String pattern) {
  /** Deadheat reports nothing that a thread line would hide. */
  enum Type {
    RACE,
    RACE_TOP,
    MUTEX,
    THREAD,
    SIGNAL,
    CALLED_FROM_LIB,
    DEADLOCK;

    @Override
    public String toString() {
      return name().toLowerCase(Locale.ROOT);
    }
  }

  /** Empty if the line does not start with a known type and a colon. */
  static Optional<Suppression> parse(String line) {
    String[] parts = line.split(":", 2);
    return Stream.of(Type.values())
        .filter(type -> parts.length == 2 && type.toString().equals(parts[0].strip()))
        .findFirst()
        .map(type -> new Suppression(type, parts[1].strip()));
  }

  boolean isForRaces() {
    return type == Type.RACE || type == Type.RACE_TOP;
  }

  /** A part of the name is enough. {@code *} is any text; {@code ^} and {@code $} are its ends. */
  boolean matches(@Nullable String name) {
    if (name == null || name.isEmpty()) {
      return false;
    }
    boolean isAtStart = pattern.startsWith("^");
    int end = pattern.indexOf('$');
    String[] pieces =
        pattern.substring(isAtStart ? 1 : 0, end < 0 ? pattern.length() : end).split("\\*", -1);
    int from = 0;
    for (int i = 0; i < pieces.length; i++) {
      String piece = pieces[i];
      boolean isAtEnd = end >= 0 && i == pieces.length - 1;
      int at = name.indexOf(piece, isAtEnd ? Math.max(from, name.length() - piece.length()) : from);
      if (at < 0 || (isAtStart && i == 0 && at > 0)) {
        return false;
      }
      from = at + piece.length();
    }
    return true;
  }

  @Override
  public String toString() {
    return type + ":" + pattern;
  }
}

package dev.deadheat.oracle.weak;

import java.util.Set;
import java.util.TreeSet;

/** Races and failures by source line: those that the model allows, or those that a hunt reports. */
record Results(Set<String> races, Set<String> failures) {
  Results() {
    this(new TreeSet<>(), new TreeSet<>());
  }

  static String race(int line, int otherLine) {
    return "race of lines %d and %d"
        .formatted(Math.min(line, otherLine), Math.max(line, otherLine));
  }

  static String failure(String effect, int line) {
    return effect + " at line " + line;
  }

  Set<String> all() {
    Set<String> all = new TreeSet<>(races);
    all.addAll(failures);
    return all;
  }
}

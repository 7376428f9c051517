package dev.deadheat.oracle.weak;

import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;

/** The values that some or all atomic reads gave, by the number of the operation. */
record Outcome(Map<Integer, Integer> values) {
  Outcome {
    values = new TreeMap<>(values);
  }

  boolean includes(Outcome part) {
    return values.entrySet().containsAll(part.values.entrySet());
  }

  Outcome without(int read) {
    Map<Integer, Integer> rest = new TreeMap<>(values);
    rest.remove(read);
    return new Outcome(rest);
  }

  /** As a condition in C. */
  @Override
  public String toString() {
    return values.entrySet().stream()
        .map(read -> "r%d == %d".formatted(read.getKey(), read.getValue()))
        .collect(Collectors.joining(" && "));
  }
}

package dev.deadheat.oracle.weak;

import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;

/**
 * A candidate for what a program's atomics do, whatever their orders. Each operation is one event,
 * a read-modify-write too. Initial values are no events.
 *
 * @param rf reads-from
 * @param mo modification order
 * @param rb reads-before: from a read to each other write that is later than the one it read
 * @param writes the atomic writes, and so each compare-and-swap that succeeds
 */
record Execution(Relation rf, Relation mo, Relation rb, Set<Integer> writes, Outcome outcome) {
  static Execution empty(int size) {
    Relation none = Relation.only(size, _ -> false);
    return new Execution(none, none, none, Set.of(), new Outcome(Map.of()));
  }

  /** Joins the executions of different variables. */
  Execution and(Execution other) {
    Set<Integer> allWrites = new HashSet<>(writes);
    allWrites.addAll(other.writes);
    Map<Integer, Integer> values = new HashMap<>(outcome.values());
    values.putAll(other.outcome.values());
    return new Execution(
        rf.or(other.rf), mo.or(other.mo), rb.or(other.rb), allWrites, new Outcome(values));
  }

  int valueRead(int read) {
    return outcome.values().get(read);
  }
}

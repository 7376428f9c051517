package dev.deadheat.oracle;

import java.util.Collection;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;

/** Races and failures by source line: those that a model allows, or those that a hunt reports. */
record Results(Set<Race> races, Set<Failure> failures, Set<Set<Integer>> deadlocks) {
  record Access(int line, boolean writes) {}

  record Race(List<Access> sides) {
    Race(Access one, Access other) {
      this(
          Stream.of(one, other)
              .sorted(Comparator.comparingInt(Access::line).thenComparing(Access::writes))
              .toList());
    }

    /** A report gives each pair of instructions once, even if one both reads and writes. */
    String lines() {
      return "race of lines %d and %d".formatted(sides.getFirst().line(), sides.getLast().line());
    }
  }

  /** A deadlock is one of these for each line at which a thread is stuck. */
  record Failure(String effect, int line) {
    static final Failure HANG = new Failure("hang", 0);

    /** Stands beside a failure that is reported as one. */
    static final Failure TIMING_ASSUMPTION = new Failure("timing assumption", 0);

    /** A report merges deadlocks, and names only one thread of those that it lists second. */
    String place() {
      return effect.equals("deadlock") ? effect : effect + " at line " + line;
    }
  }

  Results() {
    this(new HashSet<>(), new HashSet<>(), new HashSet<>());
  }

  void addDeadlock(Collection<Integer> lines) {
    deadlocks.add(Set.copyOf(lines));
    lines.forEach(line -> failures.add(new Failure("deadlock", line)));
  }

  Set<String> raceLines() {
    return new TreeSet<>(races.stream().map(Race::lines).toList());
  }

  Set<String> failurePlaces() {
    return new TreeSet<>(failures.stream().map(Failure::place).toList());
  }

  /** As a report tells them apart. */
  List<String> places() {
    return Stream.of(raceLines(), failurePlaces()).flatMap(Set::stream).toList();
  }

  List<Object> all() {
    return Stream.of(races, failures, deadlocks).<Object>flatMap(Set::stream).toList();
  }
}

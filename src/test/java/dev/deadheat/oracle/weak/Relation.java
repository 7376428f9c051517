package dev.deadheat.oracle.weak;

import java.util.function.IntBinaryOperator;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;

/** An immutable relation on at most 32 events. Each row has a bit for each successor. */
final class Relation {
  interface Pairs {
    boolean has(int from, int to);
  }

  private final int[] rows;

  private Relation(int[] rows) {
    this.rows = rows;
  }

  static Relation of(int size, Pairs pairs) {
    int[] rows = new int[size];
    for (int from = 0; from < size; from++) {
      for (int to = 0; to < size; to++) {
        rows[from] |= pairs.has(from, to) ? 1 << to : 0;
      }
    }
    return new Relation(rows);
  }

  /** Relates each of these events to itself: [A] in the papers. */
  static Relation only(int size, IntPredicate events) {
    int[] rows = new int[size];
    for (int event = 0; event < size; event++) {
      rows[event] = events.test(event) ? 1 << event : 0;
    }
    return new Relation(rows);
  }

  boolean has(int from, int to) {
    return (rows[from] & (1 << to)) != 0;
  }

  Relation or(Relation other) {
    return combine(other, (mine, theirs) -> mine | theirs);
  }

  Relation and(Relation other) {
    return combine(other, (mine, theirs) -> mine & theirs);
  }

  Relation then(Relation next) {
    int[] result = new int[rows.length];
    for (int from = 0; from < rows.length; from++) {
      for (int left = rows[from]; left != 0; left &= left - 1) {
        result[from] |= next.rows[Integer.numberOfTrailingZeros(left)];
      }
    }
    return new Relation(result);
  }

  Relation optional() {
    return or(only(rows.length, _ -> true));
  }

  Relation transitive() {
    int[] result = rows.clone();
    for (int via = 0; via < result.length; via++) {
      for (int from = 0; from < result.length; from++) {
        result[from] |= (result[from] & (1 << via)) != 0 ? result[via] : 0;
      }
    }
    return new Relation(result);
  }

  boolean isIrreflexive() {
    return IntStream.range(0, rows.length).noneMatch(event -> has(event, event));
  }

  boolean isAcyclic() {
    return transitive().isIrreflexive();
  }

  private Relation combine(Relation other, IntBinaryOperator operator) {
    int[] result = new int[rows.length];
    for (int from = 0; from < rows.length; from++) {
      result[from] = operator.applyAsInt(rows[from], other.rows[from]);
    }
    return new Relation(result);
  }
}

package dev.deadheat.search.exhaustive;

import dev.deadheat.model.probe.Probe;
import dev.deadheat.model.run.Decision;
import java.util.List;

/** A step at a switch point, and its place in the run's partial order. */
final class Transition {
  final Decision decision;

  /** Among the decisions that a plan has entries for. */
  final int depth;

  /** Among those of its thread, from 1. */
  final int number;

  /** For each thread, how many of its transitions come before this one's own thread gets here. */
  final int[] arrival;

  /** The same with those that conflict with it, and with itself. */
  final int[] clock;

  Transition(Decision decision, int depth, int[] arrival) {
    this.decision = decision;
    this.depth = depth;
    this.arrival = arrival;
    clock = arrival.clone();
    number = ++clock[thread()];
  }

  int thread() {
    return decision.taken();
  }

  boolean isKnownTo(int[] other) {
    return other[thread()] >= number;
  }

  boolean conflictsWith(Transition other) {
    return touches(other, false);
  }

  /** Or would, if another value made its compare-and-swap succeed. */
  boolean mayConflictWith(Transition other) {
    return touches(other, decision.has(Probe.FOOTPRINT_MAY_WRITE));
  }

  private boolean touches(Transition other, boolean inAnyWay) {
    List<Decision.Touch> own = decision.footprint();
    List<Decision.Touch> others = other.decision.footprint();
    for (int i = 0; i < own.size(); i++) {
      for (int j = 0; j < others.size(); j++) {
        if (inAnyWay
            ? own.get(i).overlaps(others.get(j))
            : own.get(i).conflictsWith(others.get(j))) {
          return true;
        }
      }
    }
    return false;
  }

  static void join(int[] clock, int[] other) {
    for (int thread = 0; thread < clock.length; thread++) {
      clock[thread] = Math.max(clock[thread], other[thread]);
    }
  }
}

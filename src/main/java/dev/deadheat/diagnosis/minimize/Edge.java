package dev.deadheat.diagnosis.minimize;

import dev.deadheat.model.plan.Chain;

/**
 * One fact of a failing run's order: mostly, that one point was passed before another.
 *
 * @param time of the later point; those never reached count as the run's end
 */
record Edge(Chain chain, Kind kind, int time) {
  /** The kinds that explain least come first, and so are dropped first. */
  enum Kind {
    /** No order, but a choice that the run made. */
    CHOICE,
    /** Another thread had got no further when the failure came. */
    FRONTIER,
    /** A conflicting step that a thread had yet to take. */
    PENDING_CONFLICT,
    /** A conflicting step that other runs have shown, and that this one had not come to. */
    RIVAL,
    CONFLICT
  }

  boolean isConflict() {
    return kind == Kind.CONFLICT || kind == Kind.PENDING_CONFLICT;
  }
}

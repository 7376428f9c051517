package dev.deadheat.model.run;

import dev.deadheat.model.plan.SitePair;

/**
 * The proof of a race: two threads had conflicting accesses pending at once, or made them with
 * nothing but atomics between that are too weak to order them.
 *
 * @param switchesBefore how many of the run's switches came before it
 */
public record RaceWitness(
    Step waiting,
    Step arriving,
    int locksOfWaiting,
    int locksOfArriving,
    Memory memory,
    int switchesBefore,
    Basis basis) {
  public enum Basis {
    PENDING,
    PENDING_AFTER_WEAK_CHOICE,
    /** The waiting step is the earlier one. */
    HAPPENS_BEFORE
  }

  /** Whether the arriving step is in a handler that has interrupted the waiting one. */
  public boolean isWithHandler() {
    return arriving.signal() != 0 && waiting.thread().equals(arriving.thread());
  }

  public boolean werePending() {
    return basis != Basis.HAPPENS_BEFORE;
  }

  public boolean needsWeakMemory() {
    return basis != Basis.PENDING;
  }

  public SitePair sites() {
    return SitePair.of(waiting, arriving);
  }
}

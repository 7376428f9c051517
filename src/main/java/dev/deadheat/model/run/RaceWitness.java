package dev.deadheat.model.run;

import dev.deadheat.model.plan.SitePair;

/**
 * The proof of a race: two threads had conflicting accesses pending at once.
 *
 * @param switchesBefore how many of the run's switches came before it
 */
public record RaceWitness(
    Step waiting,
    Step arriving,
    int locksOfWaiting,
    int locksOfArriving,
    Memory memory,
    int switchesBefore) {
  public SitePair sites() {
    return SitePair.of(waiting, arriving);
  }
}

package dev.deadheat.analysis.races;

import dev.deadheat.model.plan.Chain;
import dev.deadheat.model.plan.Plan;
import dev.deadheat.model.run.Step;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Two steps of different threads whose order may matter, in the order in which a run took them.
 *
 * @param gate acquisitions to order first, because the first step's thread holds a lock that the
 *     second's must pass through; RAProducer's lock scheduling
 * @param origin the plan of that run, which is the prefix of every plan for this candidate
 * @param variant how many candidates of its kind its two sites had before
 */
public record Candidate(
    Kind kind,
    Step first,
    Step second,
    Set<Trait> traits,
    @Nullable Chain gate,
    Plan origin,
    int variant) {
  public enum Kind {
    /** Accesses with no common lock, not both atomic. */
    RACE,
    /** The acquisitions of two critical sections whose accesses conflict. */
    SECTIONS,
    /** Atomics, or a futex or an annotated lock against a write to it. */
    ATOMICS,
    /** Operations on one condition, semaphore or futex. */
    SIGNALS,
    /** Calls on one file, or a fork against the close of a descriptor. */
    FILES
  }

  public enum Trait {
    /** A value that is read reaches a branch. */
    CHECK,
    /** The first run did not show it. */
    DEEP,
    /** A lock, condition or atomic ordered the two in that run. */
    ORDERED
  }

  public boolean is(Trait trait) {
    return traits.contains(trait);
  }
}

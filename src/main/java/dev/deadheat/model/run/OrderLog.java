package dev.deadheat.model.run;

import dev.deadheat.model.plan.Choice;
import dev.deadheat.model.plan.Site;
import java.util.List;

/**
 * What a run has shown of memory orders. Only the first is known of a run that did not follow them.
 *
 * @param hasWeakAtomics whether it executed one that is weaker than sequentially consistent
 * @param readsFrom a hash of which store each atomic read
 * @param offers the choices that it could have made after its last one
 * @param unordered conflicting accesses that nothing ordered, and that came after a stale value
 * @param atomics empty unless the plan asked for them
 */
public record OrderLog(
    boolean hasWeakAtomics,
    long readsFrom,
    List<Offer> offers,
    List<RaceWitness> unordered,
    List<Atomic> atomics) {
  public static final OrderLog NONE = new OrderLog(false, 0, List.of(), List.of(), List.of());

  /**
   * A choice that a step could have made.
   *
   * @param writer of the newest store that the step could miss
   * @param memory known only if it is a global
   */
  public record Offer(Step step, Choice choice, Site writer, Memory memory) {}
}

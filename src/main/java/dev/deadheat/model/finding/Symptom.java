package dev.deadheat.model.finding;

import dev.deadheat.model.plan.Site;
import dev.deadheat.model.run.Signals;
import java.util.Collections;
import java.util.Set;

/**
 * Tells one way of going wrong from another.
 *
 * @param sites where it shows: the failing call or access, the blocked calls, or a race's two sides
 * @param detail the signal, the exit status, or the digest of the output that was expected; for a
 *     race, 1 if its sides are not pending at once, and weak atomics lie between them; for a
 *     misuse, 1 if it is a destruction
 */
public record Symptom(Effect effect, Set<Site> sites, long detail) {
  public static final Symptom HANG = new Symptom(Effect.HANG, Set.of(), 0);

  public static Symptom exitWith(int status) {
    return new Symptom(Effect.EXIT_STATUS, Set.of(), status);
  }

  public boolean isRaceByHappensBefore() {
    return effect == Effect.NONE_SEEN && detail == 1;
  }

  /** Those at which a run ends with it only if the plan guards them. */
  public Set<Site> sitesToGuard() {
    return effect == Effect.USE_AFTER_RETURN || effect == Effect.MUTEX_MISUSE ? sites : Set.of();
  }

  /** Whether it has no place, so that any number of bugs may show as it. */
  public boolean isPlaceless() {
    return effect == Effect.HANG || effect == Effect.EXIT_STATUS;
  }

  /** A deadlock, a misuse or a memory fault is a finding, however late a thread must be for it. */
  public boolean countsAtAnyPace() {
    return effect == Effect.DEADLOCK
        || effect.isHeapFault()
        || effect == Effect.MUTEX_MISUSE
        || effect == Effect.USE_AFTER_RETURN
        || (effect == Effect.CRASH && (detail == Signals.SEGMENTATION || detail == Signals.BUS));
  }

  /** Bystanders of a deadlock may be blocked elsewhere from run to run, so one site is enough. */
  public boolean resembles(Symptom other) {
    return effect == other.effect
        && detail == other.detail
        && (sites.equals(other.sites) || !Collections.disjoint(sites, other.sites));
  }
}

package dev.deadheat.model.identity;

import dev.deadheat.model.finding.Effect;
import dev.deadheat.model.finding.Finding;
import java.util.List;
import java.util.function.BiPredicate;
import java.util.stream.Collectors;

/** A finding, to be compared with those of other searches. docs/identity.md gives the rules. */
public final class Bug {
  private final Finding finding;
  private final Identity identity;

  public Bug(Finding finding) {
    this.finding = finding;
    identity = Identity.of(finding);
  }

  public Finding finding() {
    return finding;
  }

  /** Whether one report of the two is enough. */
  public boolean isSameAs(Bug other) {
    if (finding.isTimingAssumption() != other.finding.isTimingAssumption()) {
      return false;
    }
    if (finding.harm() == null && other.finding.harm() == null) {
      return sharesRace(other);
    }
    return isFailureOf(other) || other.isFailureOf(this);
  }

  /** Whether the others have this failure or, if it did no harm, a race on all of its memory. */
  public boolean isAmong(List<Bug> others) {
    if (finding.harm() != null) {
      return others.stream().anyMatch(this::isFailureOf);
    }
    return identity.races().stream()
        .collect(Collectors.groupingBy(RaceIdentity::part))
        .values()
        .stream()
        .allMatch(
            races ->
                others.stream()
                    .anyMatch(
                        known -> share(races, known.identity.races(), RaceIdentity::matches)));
  }

  private boolean isFailureOf(Bug known) {
    if (finding.harm() == null || known.finding.harm() == null) {
      return false;
    }
    return showsLike(known) ? mayHaveCauseOf(known) : surelyHasCauseOf(known);
  }

  private boolean showsLike(Bug known) {
    if (isStuck() || known.isStuck()) {
      return isStuck() && known.isStuck() && isStuckLike(known);
    }
    Place block = identity.allocation();
    Place knownBlock = known.identity.allocation();
    return finding.effect() == known.finding.effect()
        && detail() == known.detail()
        && identity.complaint().equals(known.identity.complaint())
        && isAtPlacesOf(known)
        && (block == null || knownBlock == null || block.matches(knownBlock) || sharesStory(known));
  }

  /** A hang of an earlier release may be a deadlock today. */
  private boolean isStuck() {
    return finding.effect() == Effect.DEADLOCK || finding.effect() == Effect.HANG;
  }

  /** Where the threads of a hang stand is partly chance, so causes come first. */
  private boolean isStuckLike(Bug known) {
    boolean areHangs = finding.effect() == Effect.HANG && known.finding.effect() == Effect.HANG;
    return (areHangs && hasCause() && known.hasCause()) || isAtPlacesOf(known);
  }

  private long detail() {
    return finding.effect() == Effect.OUTPUT_DIFFERS ? 0 : finding.replay().symptom().detail();
  }

  /** Either may have more threads. */
  private boolean isAtPlacesOf(Bug known) {
    List<Place> own = identity.places();
    List<Place> theirs = known.identity.places();
    return own.isEmpty() == theirs.isEmpty()
        && (shared(own, theirs) == own.size() || shared(theirs, own) == theirs.size());
  }

  /** For a failure that shows like the known one. */
  private boolean mayHaveCauseOf(Bug known) {
    if (!identity.races().isEmpty() && !known.identity.races().isEmpty()) {
      return sharesRace(known);
    }
    if (!hasCause() || !known.hasCause()) {
      // A bare exit status says nothing, but it is all that some reports know of their bug.
      boolean isLikeForLike = finding.isTimingAssumption() == known.finding.isTimingAssumption();
      return isLocated() || (!hasCause() && !known.hasCause()) || (hasCause() && isLikeForLike);
    }
    if (finding.effect() == Effect.DEADLOCK) {
      return identity.places().size() > 1 || share(cause(), known.cause(), Place::sharesFunction);
    }
    return sharesStory(known);
  }

  /** Another seed may show a known cause by another effect. */
  private boolean surelyHasCauseOf(Bug known) {
    if (!identity.races().isEmpty()) {
      return share(
          identity.races().subList(0, 1),
          known.identity.races(),
          (own, theirs) -> own.matches(theirs) && own.sharesFunction(theirs));
    }
    List<Place> own = identity.story();
    List<Place> theirs = known.identity.story();
    return finding.effect() != known.finding.effect()
        && own.size() > 1
        && own.stream().allMatch(Place::hasCode)
        && theirs.stream().allMatch(Place::hasCode)
        && shared(own, theirs) == own.size()
        && shared(theirs, own) == theirs.size();
  }

  private boolean isLocated() {
    return !identity.places().isEmpty() || !identity.complaint().isEmpty();
  }

  private boolean hasCause() {
    return !cause().isEmpty();
  }

  private List<Place> cause() {
    return identity.story().isEmpty() ? steps() : identity.story();
  }

  /** A race stands in for a story that was not told. */
  private List<Place> steps() {
    return identity.story().isEmpty() && !identity.races().isEmpty()
        ? identity.races().getFirst().accesses()
        : identity.steps();
  }

  /** One story may order two critical sections by their locks, and another by their accesses. */
  private boolean sharesStory(Bug known) {
    List<Place> lockings = identity.lockings();
    List<Place> knownLockings = known.identity.lockings();
    if ((steps().isEmpty() || known.steps().isEmpty())
        && (lockings.isEmpty() || knownLockings.isEmpty())) {
      return share(cause(), known.cause(), Place::sharesFunction);
    }
    return overlap(steps(), known.steps()) || overlap(lockings, knownLockings);
  }

  /** Stories vary by seed, and may have steps that they do not need. */
  private static boolean overlap(List<Place> own, List<Place> theirs) {
    long shared = Math.min(shared(own, theirs), shared(theirs, own));
    return shared > 0 && 2 * shared >= Math.min(own.size(), theirs.size());
  }

  private boolean sharesRace(Bug other) {
    return share(identity.races(), other.identity.races(), RaceIdentity::matches);
  }

  private static long shared(List<Place> own, List<Place> theirs) {
    return own.stream().filter(place -> theirs.stream().anyMatch(place::matches)).count();
  }

  private static <T> boolean share(List<T> own, List<T> theirs, BiPredicate<T, T> isAlike) {
    return own.stream().anyMatch(a -> theirs.stream().anyMatch(b -> isAlike.test(a, b)));
  }
}

package dev.deadheat.model.identity;

import dev.deadheat.model.finding.Activity;
import dev.deadheat.model.finding.Effect;
import dev.deadheat.model.finding.Finding;
import dev.deadheat.model.finding.Variable;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A finding's cause, and where it shows, in terms that outlive seeds, moved lines and optimisation.
 *
 * @param complaint the failing expression, or the program's last words; empty if there are none
 * @param places where the failing thread is, or the stuck ones
 * @param allocation of the block, for a heap fault
 * @param steps those of the story, but for locking and the failure itself
 * @param lockings the story's steps on locks
 */
public record Identity(
    String complaint,
    List<Place> places,
    @Nullable Place allocation,
    List<Place> steps,
    List<Place> lockings,
    List<RaceIdentity> races) {
  /** These steps are in the stories of any number of bugs. */
  private static final Pattern ON_THREAD =
      Pattern.compile("^(creates a thread|joins a thread|waits for a thread to end)");

  private static final Pattern ON_HELD_LOCK = Pattern.compile("'s lock|own lock|lock that thread");

  /** The saved one, or as much as a report from before there were identities shows. */
  public static Identity of(Finding finding) {
    Identity saved = finding.identity();
    return saved != null ? saved : of(finding, Code.keptIn(finding.replay().scheduleAnchors()));
  }

  public static Identity of(Finding finding, Code code) {
    List<RaceIdentity> races =
        finding.races().stream().map(race -> RaceIdentity.of(race, code)).toList();
    Finding.Harm harm = finding.harm();
    if (harm == null) {
      return new Identity("", List.of(), null, List.of(), List.of(), races);
    }
    Places places = new Places(code);
    List<Activity> threads = atFault(finding.effect(), harm);
    // Where the threads of a hang stand is part of its cause. Any other story ends as it must.
    List<Activity> story =
        harm.story().steps().stream()
            .filter(Identity::isTelling)
            .filter(step -> finding.effect() == Effect.HANG || !isAmong(step, threads))
            .toList();
    Variable block = harm.variable();
    return new Identity(
        Complaints.of(finding, harm),
        distinct(threads.stream().map(thread -> placeOf(thread, finding.effect(), places))),
        block == null ? null : RaceIdentity.allocationOf(block, places),
        distinct(story.stream().filter(step -> !places.isOnLock(step)).map(places::of)),
        distinct(story.stream().filter(places::isOnLock).map(places::ofLocking)),
        races);
  }

  /** Beside threads that wait for each other's locks, the rest are bystanders. */
  private static List<Activity> atFault(Effect effect, Finding.Harm harm) {
    List<Activity> all = harm.threads().stream().filter(Identity::isTelling).toList();
    List<Activity> onLocks =
        all.stream().filter(thread -> ON_HELD_LOCK.matcher(thread.action()).find()).toList();
    return effect == Effect.DEADLOCK && !onLocks.isEmpty() ? onLocks : all;
  }

  private static boolean isTelling(Activity activity) {
    return !activity.stack().isEmpty() && !ON_THREAD.matcher(activity.action()).find();
  }

  private static boolean isAmong(Activity step, List<Activity> threads) {
    return threads.stream()
        .anyMatch(
            thread ->
                thread.actor().number() == step.actor().number()
                    && thread.stack().equals(step.stack()));
  }

  /**
   * Optimisers merge a function's calls of abort, and move the first access to a bad block. So the
   * line counts only for a crash and for a wait.
   */
  private static Place placeOf(Activity thread, Effect effect, Places places) {
    return switch (effect) {
      case DEADLOCK -> places.ofWait(thread);
      case HANG ->
          thread.action().startsWith("waits") ? places.ofWait(thread) : places.routineOf(thread);
      case CRASH -> places.of(thread);
      default -> places.of(thread).wholeFunction();
    };
  }

  private static List<Place> distinct(Stream<Place> places) {
    return places.distinct().toList();
  }

  /** With the races that another search saw of the same bug. */
  public Identity withRacesOf(Identity other) {
    List<RaceIdentity> all =
        Stream.concat(races.stream(), other.races.stream()).distinct().toList();
    return new Identity(complaint, places, allocation, steps, lockings, all);
  }

  /**
   * What an id is made of: the least that tells the bug from others, as more would vary by seed.
   */
  public String name(Effect effect) {
    if (effect == Effect.NONE_SEEN) {
      return races.stream().map(RaceIdentity::lastingName).sorted().findFirst().orElse("");
    }
    if (effect == Effect.CRASH && !places.isEmpty()) {
      // Which of a function's uses of a bad pointer comes first depends on the optimiser.
      return "[" + names(places.stream().map(Place::wholeFunction)) + "]";
    }
    String where = effect == Effect.HANG ? "" : names(places.stream());
    if (allocation != null) {
      return where + allocation.name();
    }
    boolean saysEnough =
        !where.isEmpty() && (!complaint.isEmpty() || places.stream().anyMatch(Place::hasCode));
    return where + complaint + (saysEnough ? "" : cause());
  }

  private String cause() {
    if (!races.isEmpty()) {
      return races.getFirst().lastingName();
    }
    List<Place> story = story();
    return names((story.isEmpty() ? places : story).stream().map(Place::wholeFunction));
  }

  private static String names(Stream<Place> places) {
    return String.join(",", places.map(Place::name).distinct().sorted().toList());
  }

  List<Place> story() {
    return Stream.concat(steps.stream(), lockings.stream()).toList();
  }
}

package dev.deadheat.model.finding;

import dev.deadheat.model.identity.Identity;
import dev.deadheat.model.plan.Replay;
import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A failure with its cause, or a proved race that did no visible harm.
 *
 * @param summary what happened and where, in one line
 * @param races those that the failure needs come first
 * @param harm null for a race with no effect
 * @param identity null if it was read from a report from before there were identities
 * @param weakCause null if sequential consistency allows it too
 */
public record Finding(
    String id,
    long foundAtRun,
    String summary,
    List<Race> races,
    @Nullable Harm harm,
    Replay replay,
    TestPlace test,
    @Nullable Identity identity,
    @Nullable WeakCause weakCause) {
  /** The most severe first, and the unsure last. */
  public static final Comparator<Finding> BY_SEVERITY =
      Comparator.comparing(Finding::effect)
          .thenComparing(Finding::isUnsure)
          .thenComparing(Finding::mayBeAtomics);

  /**
   * A failure in detail.
   *
   * @param threads the failing thread; for a deadlock or a hang, all of them
   * @param variable the heap block, for a heap fault
   * @param stall for a timing assumption, the smallest stall that causes it
   * @param alsoSeenAs summaries of other failures with the same cause
   */
  public record Harm(
      Story story,
      List<Activity> threads,
      @Nullable Variable variable,
      List<Excerpt> excerpts,
      @Nullable Duration stall,
      List<String> alsoSeenAs) {}

  /** Something that the program printed. */
  public record Excerpt(String title, String text) {
    public static final String ERRORS = "end of standard error";
  }

  public Finding named(String other) {
    return new Finding(other, foundAtRun, summary, races, harm, replay, test, identity, weakCause);
  }

  public Finding identifiedBy(Identity other) {
    return new Finding(id, foundAtRun, summary, races, harm, replay, test, other, weakCause);
  }

  public Finding inTest(@Nullable String name) {
    return new Finding(
        id, foundAtRun, summary, races, harm, replay, test.in(name), identity, weakCause);
  }

  public boolean mayBeAtomics() {
    return harm == null && races.stream().allMatch(Race::mayBeAtomics);
  }

  /** Whether it did no harm, and each of its races may be no fault. */
  public boolean isUnsure() {
    return harm == null && races.stream().allMatch(race -> race.doubt() != null);
  }

  public boolean isTimingAssumption() {
    return harm != null && harm.stall() != null;
  }

  /** The effect's label, or the word for a timing assumption or an unsure race. */
  public String kind() {
    return isTimingAssumption() ? FailOn.TIMING : isUnsure() ? FailOn.UNSURE : effect().label();
  }

  /** Those of its harm; empty if it did none. */
  public List<Activity> threads() {
    return harm == null ? List.of() : harm.threads();
  }

  /** The heap block, for a heap fault. */
  public @Nullable Variable block() {
    return harm == null ? null : harm.variable();
  }

  /** Of a use after free or a second free, that step and the free before it; else nothing. */
  public List<Activity> accessAndFree() {
    Variable block = block();
    return block != null && (effect() == Effect.USE_AFTER_FREE || effect() == Effect.DOUBLE_FREE)
        ? Stream.concat(threads().stream(), block.history().stream().skip(1)).toList()
        : List.of();
  }

  public Effect effect() {
    return replay.symptom().effect();
  }
}

package dev.deadheat.model.plan;

import dev.deadheat.model.Labelled;
import dev.deadheat.model.probe.Probe;
import dev.deadheat.model.run.Step;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A place at which a plan can hold a thread.
 *
 * @param callers call sites from the inside out; empty for any context
 * @param thread null for any thread
 * @param nth the first arrival at the site that counts; 0 for any
 * @param choice what the step here is to decide; null if the point only orders it
 */
public record Point(
    Site site,
    List<Site> callers,
    @Nullable ThreadName thread,
    int nth,
    Set<Flag> flags,
    @Nullable Choice choice) {
  /** The most callers that a point can name. */
  public static final int MAX_CALLERS = Probe.MAX_POINT_CALLERS;

  /** Named as in the probe's {@code point_flag}. */
  public enum Flag implements Labelled {
    /** Holds every thread that arrives, and not only the first. */
    EVERY,
    /** Waits until a thread is pending at the next point, on the same memory. */
    MEET,
    /** Runs straight after the point before it. */
    AT_ONCE,
    /** Waits until nothing else can run. */
    LAST,
    /** Is one of many holds in a run, and so has only a share of the patience. */
    BRIEF;

    @Override
    public String label() {
      return name();
    }
  }

  public Point(
      Site site, List<Site> callers, @Nullable ThreadName thread, int nth, Set<Flag> flags) {
    this(site, callers, thread, nth, flags, null);
  }

  /** Exactly this step. */
  public static Point at(Step step) {
    return new Point(step.site(), List.of(), step.thread().name(), step.nth(), Set.of());
  }

  /** The thread's first arrival in the step's context, however many came before from elsewhere. */
  public static Point inContextOf(Step step) {
    List<Site> callers =
        step.context().caller().sites().stream()
            .takeWhile(Site::isInFile)
            .limit(MAX_CALLERS)
            .toList();
    return new Point(step.site(), callers, step.thread().name(), 0, Set.of());
  }

  /** Arrivals are counted only in runs that record, so in others the context has to do. */
  public static Point closestTo(Step step) {
    return step.nth() > 0 ? at(step) : inContextOf(step);
  }

  public static Point anyThreadAt(Site site) {
    return new Point(site, List.of(), null, 0, Set.of());
  }

  public Point with(Flag flag) {
    Set<Flag> more = EnumSet.of(flag);
    more.addAll(flags);
    return new Point(site, callers, thread, nth, Set.copyOf(more), choice);
  }

  public Point choosing(@Nullable Choice other) {
    return new Point(site, callers, thread, nth, flags, other);
  }

  /** Its flags and its choice, in the words of files. */
  public List<String> labels() {
    return Stream.concat(
            flags.stream().sorted().map(Flag::label),
            Stream.ofNullable(choice).map(made -> made.words().label()))
        .toList();
  }

  /**
   * Adds the flag or the choice that a file names.
   *
   * @throws IllegalArgumentException if there is none of that name
   */
  public Point labelled(String label) {
    return Choice.all()
        .filter(each -> each.words().label().equals(label))
        .findAny()
        .map(this::choosing)
        .orElseGet(() -> with(Labelled.parse(Flag.class, label)));
  }

  public boolean isChoice() {
    return choice != null;
  }

  /** The place alone, with no flag and no choice. */
  public Point withoutFlags() {
    return new Point(site, callers, thread, nth, Set.of());
  }

  /** Whether the step is at this point. Callers are not compared. */
  public boolean admits(Step step) {
    return step.nth() >= Math.max(nth, 1)
        && step.site().equals(site)
        && (thread == null || thread.equals(step.thread().name()));
  }
}

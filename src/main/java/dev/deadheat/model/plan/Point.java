package dev.deadheat.model.plan;

import dev.deadheat.model.Labelled;
import dev.deadheat.model.run.Step;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * A place at which a plan can hold a thread.
 *
 * @param callers call sites from the inside out; empty for any context
 * @param thread null for any thread
 * @param nth the first arrival at the site that counts; 0 for any
 */
public record Point(
    Site site, List<Site> callers, @Nullable ThreadName thread, int nth, Set<Flag> flags) {
  /** The most callers that a point can name. */
  public static final int MAX_CALLERS = 10;

  /** The order is that of the bits of the probe's {@code point_flag}. */
  public enum Flag implements Labelled {
    /** Holds every thread that arrives, and not only the first. */
    EVERY,
    /** Waits until a thread stands at the next point, before the same memory. */
    MEET,
    /** Runs straight after the point before it. */
    AT_ONCE,
    /** Waits until nothing else can run. */
    LAST,
    /** The wait here, on a condition or a futex, ends with no signal. */
    SPURIOUS,
    /** The wait here is woken before those that began earlier. */
    WOKEN_FIRST;

    @Override
    public String label() {
      return name();
    }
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

  public static Point anyThreadAt(Site site) {
    return new Point(site, List.of(), null, 0, Set.of());
  }

  public Point with(Flag flag) {
    Set<Flag> more = EnumSet.of(flag);
    more.addAll(flags);
    return new Point(site, callers, thread, nth, Set.copyOf(more));
  }

  /** Whether it decides how a wait ends, and not when a step is taken. */
  public boolean choosesWaking() {
    return flags.contains(Flag.SPURIOUS) || flags.contains(Flag.WOKEN_FIRST);
  }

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

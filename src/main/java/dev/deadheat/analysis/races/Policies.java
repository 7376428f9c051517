package dev.deadheat.analysis.races;

import dev.deadheat.model.plan.Policy;
import dev.deadheat.model.plan.Site;
import java.util.Set;
import java.util.SplittableRandom;

/** Random policies, sized to a run. */
public final class Policies {
  /** Each preemption costs microseconds, so a long run is preempted only in a window this long. */
  private static final long LONGEST_WINDOW = 2000;

  private Policies() {}

  /** Threads run in a random order of priority, which never changes at a switch point. */
  public static Policy fixedPriorities(long seed) {
    return pct(seed, 1, Integer.MAX_VALUE, Set.of());
  }

  /** {@code switchPoints} is the number of switch points that a run is expected to pass. */
  public static Policy pct(long seed, int depth, long switchPoints, Set<Site> watched) {
    Policy.Window whole = new Policy.Window(0, Math.max(switchPoints, 1));
    return new Policy(
        Policy.Kind.PCT, seed, depth, whole, Policy.USUAL_SLICE, watched, Policy.Walk.NONE);
  }

  public static Policy partialOrder(long seed, long switchPoints, Set<Site> watched) {
    return windowed(Policy.Kind.POS, seed, switchPoints, watched, Policy.Walk.NONE);
  }

  /** One site in {@code rarity} plus 1 may end a burst. */
  public static Policy bursts(long seed, int rarity, Set<Site> watched) {
    Policy.Window start = new Policy.Window(0, 8 * LONGEST_WINDOW);
    return new Policy(
        Policy.Kind.BURSTS, seed, rarity, start, Policy.USUAL_SLICE, watched, Policy.Walk.NONE);
  }

  /** A policy that preempts only in a random window of the run. */
  public static Policy windowed(
      Policy.Kind kind, long seed, long switchPoints, Set<Site> watched, Policy.Walk walk) {
    return new Policy(kind, seed, 0, window(seed, switchPoints), Policy.USUAL_SLICE, watched, walk);
  }

  /**
   * Start-up and shutdown are where races gather, so windows lie there more often than by chance.
   */
  private static Policy.Window window(long seed, long switchPoints) {
    long slack = switchPoints - LONGEST_WINDOW;
    if (slack <= 0) {
      return new Policy.Window(0, 2 * LONGEST_WINDOW);
    }
    long start = new SplittableRandom(seed).nextLong(-slack / 4, slack + slack / 4 + 1);
    return new Policy.Window(Math.clamp(start, 0, slack + LONGEST_WINDOW / 4), LONGEST_WINDOW);
  }
}

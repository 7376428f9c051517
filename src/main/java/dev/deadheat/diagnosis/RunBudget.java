package dev.deadheat.diagnosis;

import dev.deadheat.model.Durations;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BooleanSupplier;
import java.util.function.Predicate;

/** The runs and the time that one phase of a diagnosis may take. */
public final class RunBudget {
  private static final int MOST_RUNS_A_PHASE = 1000;

  /** A kernel's run takes up to a second, and luck can make a shrinking need several rounds. */
  private static final int TIMES_FOR_SLOW_RUNS = 12;

  private final RunExecutor executor;
  private long lastRun;
  private long endOfPhase;

  public RunBudget(RunExecutor executor) {
    this.executor = executor;
  }

  /** A phase gets at most half of what the command has left, so that later ones get some too. */
  public static Duration timeFor(Duration usual, RunExecutor executor) {
    Duration wanted = usual.multipliedBy(executor.repeatsRuns() ? 1 : TIMES_FOR_SLOW_RUNS);
    return Durations.min(wanted, executor.timeLeft().dividedBy(2));
  }

  public void beginPhase(Duration usual) {
    Duration time = timeFor(usual, executor);
    lastRun = executor.runs() + MOST_RUNS_A_PHASE;
    endOfPhase = System.nanoTime() + time.toNanos();
  }

  /** Of this phase. */
  public boolean hasBudget() {
    return executor.runs() < lastRun && System.nanoTime() - endOfPhase < 0 && hasTime();
  }

  /** Before the command's deadline. */
  public boolean hasTime() {
    return executor.timeLeft().isPositive();
  }

  /** Drops ever smaller stretches, from the front, for as long as what is left is enough. */
  public static <T> List<T> minimise(
      List<T> items, Predicate<List<T>> isEnough, BooleanSupplier hasBudget) {
    List<T> kept = items;
    for (int stretch = Integer.highestOneBit(items.size()); stretch > 0; stretch /= 2) {
      for (int start = 0; start < kept.size() && hasBudget.getAsBoolean(); ) {
        List<T> rest = new ArrayList<>(kept);
        rest.subList(start, Math.min(start + stretch, kept.size())).clear();
        if (isEnough.test(rest)) {
          kept = rest;
        } else {
          start += stretch;
        }
      }
    }
    return kept;
  }
}

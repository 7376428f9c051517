package dev.deadheat.campaign;

import dev.deadheat.diagnosis.Bench;
import dev.deadheat.model.Conditions;
import dev.deadheat.model.Outcome;
import dev.deadheat.model.Pace;
import dev.deadheat.model.Plan;
import dev.deadheat.model.TraceSink;
import java.util.List;
import java.util.stream.LongStream;

/**
 * Learns how soon the clock may hurry. Workers that loop until a sleeper wakes may as well stop
 * early. Work that has to beat a timeout must not be hurried at all.
 */
final class Pacing {
  /** About a millisecond of work, and about ten. */
  private static final List<Pace> QUICK_PACES =
      LongStream.of(500_000, 5_000_000).mapToObj(Pace::hurryingAfter).toList();

  /** A fault may need a long stretch of work, so one run in this many is as many times longer. */
  private static final int LONGER = 8;

  /** {@code first} is to be judged in place of the first run. */
  record Fit(Outcome first, Conditions conditions) {}

  private Pacing() {}

  /** Makes further runs only if the first was hurried. */
  static Fit fit(Bench bench, Plan base, Outcome first, Conditions used, Settings settings) {
    Conditions fitted = RunLimits.after(first, settings, used);
    if (!first.tally().wasHurried()) {
      return new Fit(first, fitted);
    }
    if (!first.passed() && first.ending() != Outcome.Ending.TIMED_OUT) {
      Conditions calm = fitted.withTimeLimit(used.timeLimit()).withPace(Pace.UNHURRIED);
      Outcome unhurried = bench.run(base, calm, TraceSink.NONE);
      if (unhurried.passed()) {
        return new Fit(unhurried, RunLimits.after(unhurried, settings, used));
      }
    }
    for (Pace pace : QUICK_PACES) {
      Outcome quick = bench.run(base, fitted.withPace(pace), TraceSink.NONE);
      if (first.ending() == Outcome.Ending.TIMED_OUT && quick.passed()) {
        return new Fit(quick, RunLimits.after(quick, settings, used).withPace(pace));
      }
      if (quick.ending() == first.ending() && quick.status() == first.status()) {
        return new Fit(first, fitted.withPace(pace).withHoldWork(RunLimits.holdWork(quick)));
      }
    }
    return new Fit(first, fitted);
  }

  /** The conditions of the search's run with this number. */
  static Conditions vary(Conditions usual, long run) {
    if (!QUICK_PACES.contains(usual.pace())) {
      return usual;
    }
    long work = usual.pace().hurryWork();
    for (long rest = run + 1; rest % LONGER == 0; rest /= LONGER) {
      work = Math.min(work * LONGER, Pace.PATIENT.hurryWork());
    }
    return usual.withPace(Pace.hurryingAfter(work));
  }
}

package dev.deadheat.campaign;

import dev.deadheat.diagnosis.RunExecutor;
import dev.deadheat.diagnosis.Symptoms;
import dev.deadheat.model.finding.Symptom;
import dev.deadheat.model.plan.Pace;
import dev.deadheat.model.plan.Plan;
import dev.deadheat.model.run.Outcome;
import dev.deadheat.model.run.Recording;
import dev.deadheat.model.run.RunOptions;
import java.util.List;
import java.util.stream.LongStream;

/**
 * Learns how soon the clock may skip ahead. Workers that loop until a sleeper wakes may as well
 * stop early. It must never skip while work has to beat a timeout.
 */
record ClockTuning(RunExecutor executor, Plan base, Settings settings) {
  /** About a millisecond of work, and about ten. */
  private static final List<Pace> QUICK_PACES =
      LongStream.of(500_000, 5_000_000).mapToObj(Pace::skippingAfter).toList();

  /** About half a second. Work that lasts longer is taken to go on until the sleeper wakes. */
  private static final Pace THOROUGH = Pace.skippingAfter(400_000_000);

  private static final long LITTLE_WORK = 2_000_000;

  /** A fault may need a long stretch of work, so one run in this many is as many times longer. */
  private static final int LONGER = 8;

  /** {@code first} is to be judged in place of the first run, and was made at {@code pace}. */
  record Fit(Outcome first, Pace pace, RunOptions runOptions) {}

  /** Makes further runs only if much work was done beside a sleeper. */
  Fit fit(Outcome first, RunOptions used) {
    Fit fit = fitTo(first, used);
    Outcome.Tally tally = first.tally();
    if (!tally.skippedAhead()) {
      return tally.busyWakings() > 0 && tally.work() > LITTLE_WORK ? quickened(fit, used) : fit;
    }
    if (first.ending() == Outcome.Ending.TIMED_OUT) {
      return quickened(fit, used);
    }
    Fit slow = runAt(THOROUGH, used);
    if (!settings.isPass(slow.first()) && slow.first().tally().skippedAhead()) {
      slow = runAt(Pace.NEVER_SKIPPING, used);
    }
    if (!settings.isPass(slow.first())
        || (settings.isPass(first) && wokeBesideWork(slow.first()))) {
      return quickened(fit, used);
    }
    boolean counts =
        new Symptoms(executor::modules).of(first).filter(Symptom::countsAtAnyPace).isPresent();
    return counts ? new Fit(first, fit.pace(), slow.runOptions()) : slow;
  }

  private static boolean wokeBesideWork(Outcome outcome) {
    return outcome.tally().skippedAhead() || outcome.tally().busyWakings() > 0;
  }

  private Fit quickened(Fit fit, RunOptions used) {
    Outcome first = fit.first();
    for (Pace pace : QUICK_PACES) {
      Fit quick = runAt(pace, used.withTimeLimit(fit.runOptions().timeLimit()));
      Outcome outcome = quick.first();
      if (first.ending() == Outcome.Ending.TIMED_OUT) {
        return settings.isPass(outcome) ? quick : fit;
      }
      if (settings.isPass(outcome)
          || (outcome.ending() == first.ending() && outcome.status() == first.status())) {
        // Beside a mere heartbeat the work is the same at any pace, so skipping gains nothing.
        RunOptions runOptions =
            outcome.tally().work() > first.tally().work() / 2
                ? fit.runOptions().withPace(Pace.skippingAfter(fit.runOptions().holdWork()))
                : fit.runOptions().withPace(pace).withHoldWork(quick.runOptions().holdWork());
        return new Fit(first, fit.pace(), runOptions);
      }
    }
    return fit;
  }

  private Fit runAt(Pace pace, RunOptions used) {
    RunOptions runOptions = used.withPace(pace).withRecording(Recording.NOTHING);
    return fitTo(executor.run(base, runOptions), runOptions);
  }

  private Fit fitTo(Outcome outcome, RunOptions used) {
    RunOptions fitted = RunLimits.after(outcome, settings, used);
    return new Fit(outcome, fitted.pace(), fitted);
  }

  /** The options of the search's run with this number. */
  static RunOptions vary(RunOptions usual, long run) {
    if (!QUICK_PACES.contains(usual.pace())) {
      return usual;
    }
    long work = usual.pace().skipAfterWork();
    for (long rest = run + 1; rest % LONGER == 0; rest /= LONGER) {
      work = Math.min(work * LONGER, Pace.PATIENT.skipAfterWork());
    }
    return usual.withPace(Pace.skippingAfter(work));
  }
}

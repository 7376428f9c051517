package dev.deadheat.replay;

import dev.deadheat.diagnosis.Symptoms;
import dev.deadheat.model.finding.Schedule;
import dev.deadheat.model.run.Outcome;
import dev.deadheat.runner.Target;
import java.util.List;
import java.util.function.BooleanSupplier;

/** Tries a failure that came only in plain runs, by making more of those. */
public final class PlainReplayer {
  private PlainReplayer() {}

  public static Verdict replay(
      Schedule schedule, Target target, int times, BooleanSupplier isInterrupted) {
    int reproduced = 0;
    int runs = 0;
    for (; runs < times && !isInterrupted.getAsBoolean(); runs++) {
      Outcome outcome = target.runUntouched(schedule.replay().runOptions().timeLimit());
      // No status is -1, so the failing one is never taken for the expected one.
      if (Symptoms.ofPlainRun(outcome, -1)
          .filter(schedule.replay().symptom()::equals)
          .isPresent()) {
        reproduced++;
      }
    }
    String chance = "This failure has no schedule, so the runs were plain ones.";
    return reproduced > 0
        ? new Verdict(Verdict.Kind.FAILS, reproduced, runs, List.of(schedule.summary(), chance))
        : new Verdict(Verdict.Kind.DOES_NOT_FAIL, 0, runs, List.of(chance));
  }
}

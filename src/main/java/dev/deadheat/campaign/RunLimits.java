package dev.deadheat.campaign;

import dev.deadheat.model.Conditions;
import dev.deadheat.model.Outcome;
import dev.deadheat.model.Recording;
import java.time.Duration;
import java.util.Objects;
import java.util.Set;

/** Fits the limits of runs to the program, once its first run has shown how long it takes. */
final class RunLimits {
  private static final Duration FIRST_RUN = Duration.ofSeconds(30);
  private static final Duration SHORTEST = Duration.ofSeconds(2);
  private static final int TIMES_THE_USUAL = 20;
  private static final long LEAST_HOLD_WORK = 2_000_000;

  /** The probe counts a switch point as this many steps of work. */
  private static final long WORK_OF_A_CHOICE = 62;

  private RunLimits() {}

  /** A program that never ends must leave time to prove what its first run showed. */
  static Conditions first(Settings settings) {
    Duration time = settings.time();
    Duration limit =
        Objects.requireNonNullElse(
            settings.runLimit(), time == null ? FIRST_RUN : time.dividedBy(2));
    return new Conditions(
        limit, settings.patience(), LEAST_HOLD_WORK, Set.of(), Recording.NOTHING, null);
  }

  /** A plain run sits out the sleeps that other runs skip. */
  static Duration ofPlainRun(Conditions fitted) {
    return fitted.timeLimit().plusSeconds(3);
  }

  static Conditions after(Outcome first, Settings settings, Conditions before) {
    Outcome.Tally tally = first.tally();
    boolean ended = first.ending() != Outcome.Ending.TIMED_OUT;
    Duration fitted =
        ended ? SHORTEST.plus(tally.elapsed().multipliedBy(TIMES_THE_USUAL)) : SHORTEST;
    long work = ended ? 3 * (tally.steps() + tally.choices() * WORK_OF_A_CHOICE) : 0;
    return new Conditions(
        Objects.requireNonNullElse(settings.runLimit(), fitted),
        settings.patience(),
        LEAST_HOLD_WORK + work,
        before.tolerated(),
        Recording.NOTHING,
        before.input());
  }
}

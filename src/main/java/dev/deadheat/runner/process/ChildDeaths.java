package dev.deadheat.runner.process;

import static java.util.Objects.requireNonNull;

import dev.deadheat.model.plan.Plan;
import dev.deadheat.model.plan.Site;
import dev.deadheat.model.plan.Switch;
import dev.deadheat.model.plan.ThreadName;
import dev.deadheat.model.run.Failure;
import dev.deadheat.model.run.Outcome;
import dev.deadheat.runner.protocol.ProcessRecord.Fate;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;

/**
 * Tells the deaths of children that their parents expect from those that are failures. Each new one
 * is tried once: the run is repeated with the child exiting with 0 instead. If the test passes with
 * the death and fails without it, the death is expected. All jobs share the verdicts.
 */
final class ChildDeaths {
  private record Death(ThreadName process, Failure.Kind kind, int signal, List<Site> stack) {
    static Death of(Failure failure) {
      return new Death(
          failure.culprit().thread().name().process(),
          failure.kind(),
          failure.signal(),
          failure.culprit().context().sites());
    }
  }

  private final Map<Death, Boolean> isExpected = new ConcurrentHashMap<>();
  private volatile boolean hasPassed;

  /** The deaths of one run. */
  final class Run {
    private final Plan plan;
    private final Fate ofUnknown;
    private final Map<Death, Outcome> unknown = new LinkedHashMap<>();

    private Run(Plan plan, Fate ofUnknown) {
      this.plan = plan;
      this.ofUnknown = ofUnknown;
    }

    /** {@code dying} is the run's outcome if it were to end now. */
    Fate fateOf(Outcome dying, long switchesPlayed) {
      Death death = Death.of(requireNonNull(dying.failure()));
      Boolean verdict = isExpected.get(death);
      if (verdict != null) {
        return verdict ? Fate.DIES : Fate.ENDS_RUN;
      }
      List<Switch> schedule = plan.switches();
      if (schedule.isEmpty()) {
        unknown.putIfAbsent(death, dying);
        return ofUnknown;
      }
      // A replay may make no trial, but a failure's schedule ends with the failure.
      boolean isAtEnd = switchesPlayed >= schedule.size() - 1 || dying.tally().divergedAt() > 0;
      return isAtEnd && schedule.getLast().equals(Switch.NEVER) ? Fate.ENDS_RUN : Fate.DIES;
    }

    /** The outcome that counts: the run's own, or that at the first death which was a failure. */
    Outcome judge(Outcome whole, Function<Run, Outcome> repeat) {
      boolean wasPassedBefore = hasPassed;
      if (whole.exitedWith(0)) {
        hasPassed = true;
      }
      if (unknown.isEmpty() || whole.ending() == Outcome.Ending.ABANDONED) {
        return whole;
      }
      if (whole.exitedWith(0) || !wasPassedBefore) {
        Outcome spared = repeat.apply(new Run(plan, Fate.IS_SPARED));
        if (spared.ending() == Outcome.Ending.ABANDONED) {
          return spared;
        }
        // A suite that fails for another reason still says more without the deaths.
        if (!spared.exitedWith(0)
            && (whole.exitedWith(0) || !spared.output().digest().equals(whole.output().digest()))) {
          unknown.keySet().forEach(death -> isExpected.put(death, true));
          return whole;
        }
      }
      Map.Entry<Death, Outcome> first = unknown.entrySet().iterator().next();
      isExpected.put(first.getKey(), false);
      return first.getValue();
    }
  }

  Run begin(Plan plan) {
    return new Run(plan, Fate.DIES);
  }
}

package dev.deadheat.model.run;

import dev.deadheat.model.plan.Site;
import java.util.Set;

/**
 * What a run sends to its sink.
 *
 * @param elided sites that have no hook in this run, so that its switches fit no other
 */
public record Recording(Mode mode, long limit, Set<Extra> extras, Set<Site> elided) {
  public static final Recording NOTHING = new Recording(Mode.NOTHING, 0, Set.of(), Set.of());

  /** Which steps. Named as in the probe's {@code recording}. */
  public enum Mode {
    NOTHING,
    DISTINCT,
    EVERY_STEP
  }

  /** None of these changes a run. Named as in the probe's {@code extra}. */
  public enum Extra {
    CALLS,
    BRANCHES,
    COMPARISONS
  }

  /** Leaves out repeats, and samples a site's memory once it has sent this many steps. */
  public static Recording distinct(long stepsASite) {
    return new Recording(Mode.DISTINCT, stepsASite, Set.of(), Set.of());
  }

  public static Recording everyStepFrom(long firstStep) {
    return new Recording(Mode.EVERY_STEP, firstStep, Set.of(), Set.of());
  }

  public Recording with(Set<Extra> others) {
    return new Recording(mode, limit, others, elided);
  }

  public Recording eliding(Set<Site> sites) {
    return new Recording(mode, limit, extras, sites);
  }

  public boolean hasSteps() {
    return mode != Mode.NOTHING;
  }
}

package dev.deadheat.campaign;

import dev.deadheat.analysis.Policies;
import dev.deadheat.diagnosis.Bench;
import dev.deadheat.model.Conditions;
import dev.deadheat.model.Durations;
import dev.deadheat.model.Outcome;
import dev.deadheat.model.Plan;
import dev.deadheat.model.Policy;
import dev.deadheat.model.RewritingFault;
import dev.deadheat.model.TraceSink;
import java.time.Duration;
import java.util.Collections;
import java.util.HashSet;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;

/**
 * Makes sure that a fault of the rewriting cannot pass for the program's: in some order of its
 * threads, the rewritten code must end as the real program does.
 */
final class RewriteCheck {
  /** A difference counts only if it comes this many times in a row, because races differ too. */
  private static final int ROUNDS = 3;

  private static final int SIGNAL_BASE = 128;

  /**
   * So long that a racy loop is seldom cut, as in a plain run that ends before its rival begins.
   */
  private static final long LONG_SLICE = 50_000_000;

  private record End(int status, OptionalLong output) {
    /** Java, like a shell, gives a signal as a status. */
    static End of(Outcome outcome) {
      boolean wasKilled = outcome.ending() != Outcome.Ending.EXITED;
      return new End(outcome.status() + (wasKilled ? SIGNAL_BASE : 0), outcome.output().digest());
    }
  }

  private RewriteCheck() {}

  /** Gives a note if the check could not be made. */
  static Optional<String> run(Bench bench, Outcome first, Duration limit) {
    if (!limit.isPositive()) {
      return Optional.of(
          "The rewritten code was not checked, because the first run used up --time.");
    }
    Set<End> real = new HashSet<>();
    Set<End> free = new HashSet<>();
    Set<End> rewritten = new HashSet<>(Set.of(End.of(first)));
    for (int round = 0; round < ROUNDS; round++) {
      Outcome untouched = bench.runUntouched(limit);
      if (untouched.ending() == Outcome.Ending.TIMED_OUT) {
        return Optional.of(
            "The rewritten code was not checked, because a plain run did not end within "
                + Durations.text(limit)
                + ".");
      }
      real.add(End.of(untouched));
      Conditions patient =
          bench
              .conditions()
              .withTimeLimit(limit.plus(untouched.tally().elapsed().multipliedBy(20)));
      if (Collections.disjoint(real, rewritten)) {
        // With no scheduler, neither an order of Deadheat's nor the heap guard has a part.
        free.add(End.of(bench.run(Plan.of(Policy.free()), patient, TraceSink.NONE)));
        rewritten.addAll(free);
      }
      if (Collections.disjoint(real, rewritten)) {
        Policy unhurried = Policies.fixedPriorities(round).withSlice(LONG_SLICE);
        rewritten.add(End.of(bench.run(Plan.of(unhurried), patient, TraceSink.NONE)));
      }
      if (!Collections.disjoint(real, rewritten)) {
        return Optional.empty();
      }
    }
    int status = real.iterator().next().status();
    if (real.stream().allMatch(end -> end.status() == status)
        && rewritten.stream().noneMatch(end -> end.status() == status)) {
      throw new RewritingFault(
          "plain runs end with status "
              + status
              + ", and rewritten ones with "
              + free.iterator().next().status());
    }
    // Output that differs from run to run may be a race's, or hold the time.
    if (real.size() == 1 && free.size() == 1) {
      throw new RewritingFault("plain runs give one output, and rewritten ones another");
    }
    return Optional.empty();
  }
}

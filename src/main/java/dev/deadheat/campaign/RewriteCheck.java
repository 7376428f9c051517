package dev.deadheat.campaign;

import dev.deadheat.diagnosis.Bench;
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
 * Makes sure that a fault of the rewriting cannot pass for the program's. The rewritten code runs
 * freely, so that no schedule of Deadheat's has a part, and must end as the real program does.
 */
final class RewriteCheck {
  /** A difference counts only if it comes this many times in a row, because races differ too. */
  private static final int ROUNDS = 3;

  private static final int SIGNAL_BASE = 128;

  private record End(int status, OptionalLong output) {
    /** A shell, and Java, give a signal as a status. */
    static End of(Outcome outcome) {
      boolean wasKilled = outcome.ending() == Outcome.Ending.KILLED;
      return new End(outcome.status() + (wasKilled ? SIGNAL_BASE : 0), outcome.output().digest());
    }
  }

  private RewriteCheck() {}

  /** Gives a note if the check could not be made. */
  static Optional<String> run(Bench bench, Duration limit) {
    Plan free = Plan.of(Policy.free());
    Set<End> real = new HashSet<>();
    Set<End> rewritten = new HashSet<>();
    for (int round = 0; round < ROUNDS; round++) {
      Outcome untouched = bench.runUntouched(limit);
      if (untouched.ending() == Outcome.Ending.TIMED_OUT) {
        return Optional.of(
            "The rewritten code was not checked, because a plain run did not end within "
                + Durations.text(limit)
                + ".");
      }
      Duration patience = limit.plus(untouched.tally().elapsed().multipliedBy(20));
      real.add(End.of(untouched));
      rewritten.add(
          End.of(bench.run(free, bench.conditions().withTimeLimit(patience), TraceSink.NONE)));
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
              + rewritten.iterator().next().status());
    }
    // Output that differs from run to run may be a race's, or hold the time.
    if (real.size() == 1 && rewritten.size() == 1) {
      throw new RewritingFault("plain runs give one output, and rewritten ones another");
    }
    return Optional.empty();
  }
}

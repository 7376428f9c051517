package dev.deadheat.campaign;

import dev.deadheat.analysis.races.Policies;
import dev.deadheat.diagnosis.RunExecutor;
import dev.deadheat.model.Durations;
import dev.deadheat.model.plan.Plan;
import dev.deadheat.model.plan.Policy;
import dev.deadheat.model.run.Outcome;
import dev.deadheat.model.run.RewritingFault;
import dev.deadheat.model.run.RunOptions;
import dev.deadheat.model.run.Signals;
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
  private static final int LEAST_ROUNDS = 3;

  /** Races differ too, so a difference counts only if it lasts as long as there is time to try. */
  private static final int MOST_ROUNDS = 50;

  /**
   * So long that a racy loop is seldom cut, as in a plain run that ends before its rival begins.
   */
  private static final long LONG_SLICE = 50_000_000;

  private record End(int status, OptionalLong output) {
    static End of(Outcome outcome) {
      boolean wasKilled = outcome.ending() != Outcome.Ending.EXITED;
      return new End(
          wasKilled ? Signals.asStatus(outcome.status()) : outcome.status(),
          outcome.output().digest());
    }
  }

  private final RunExecutor executor;
  private final Outcome first;
  private final Set<End> real = new HashSet<>();
  private final Set<End> uncontrolled = new HashSet<>();
  private final Set<End> rewritten = new HashSet<>();

  private RewriteCheck(RunExecutor executor, Outcome first) {
    this.executor = executor;
    this.first = first;
    rewritten.add(End.of(first));
  }

  /** Gives a note if the check could not be made. */
  static Optional<String> run(RunExecutor executor, Outcome first, Duration limit) {
    if (!limit.isPositive()) {
      return Optional.of(
          "The rewritten code was not checked, because the first run used up --time.");
    }
    return new RewriteCheck(executor, first).within(limit);
  }

  private Optional<String> within(Duration limit) {
    long start = System.nanoTime();
    for (int round = 1; ; round++) {
      Outcome untouched = executor.runUntouched(limit);
      if (untouched.ending() != Outcome.Ending.EXITED) {
        return Optional.of(
            "The rewritten code was not checked, because a plain run did not end within "
                + Durations.text(limit)
                + ".");
      }
      real.add(End.of(untouched));
      seekMatch(round, limit.plus(untouched.tally().elapsed().multipliedBy(20)));
      if (hasMatch()) {
        return Optional.empty();
      }
      if (round >= LEAST_ROUNDS) {
        Optional<String> difference = steadyDifference();
        if (difference.isEmpty()) {
          return Optional.empty();
        }
        if (round == MOST_ROUNDS || System.nanoTime() - start > limit.toNanos()) {
          throw new RewritingFault(difference.get());
        }
      }
    }
  }

  private void seekMatch(int round, Duration limit) {
    RunOptions patient = executor.runOptions().withTimeLimit(limit);
    if (!hasMatch()) {
      // With no scheduler, neither an order of Deadheat's nor the heap guard has a part.
      uncontrolled.add(End.of(executor.run(Plan.of(Policy.plain()), patient)));
      rewritten.addAll(uncontrolled);
    }
    if (!hasMatch()) {
      rewritten.add(End.of(executor.run(Plan.of(orderOf(round)), patient)));
    }
  }

  /** Later rounds also let threads overtake each other at their locks. */
  private Policy orderOf(int round) {
    Policy policy =
        round <= LEAST_ROUNDS || round % 2 == 0
            ? Policies.fixedPriorities(round - 1)
            : Policies.partialOrder(round, first.tally().switchPoints(), Set.of());
    return policy.withSlice(LONG_SLICE);
  }

  private boolean hasMatch() {
    return !Collections.disjoint(real, rewritten);
  }

  private Optional<String> steadyDifference() {
    int status = real.iterator().next().status();
    if (real.stream().allMatch(end -> end.status() == status)
        && rewritten.stream().noneMatch(end -> end.status() == status)) {
      return Optional.of(
          "plain runs end with status %d, and rewritten ones with %d"
              .formatted(status, uncontrolled.iterator().next().status()));
    }
    // Output that differs from run to run may be a race's, or hold the time.
    return real.size() == 1 && uncontrolled.size() == 1
        ? Optional.of("plain runs give one output, and rewritten ones another")
        : Optional.empty();
  }
}

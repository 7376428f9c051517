package dev.deadheat.campaign;

import dev.deadheat.model.Durations;
import dev.deadheat.model.finding.Untested;
import dev.deadheat.model.run.Outcome;
import java.time.Duration;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Follows how the runs of a search end, to tell whether it has tested anything. */
final class RunEndings {
  private static final int MOST_LINES = 10;
  private static final int TIMES_THE_LONGEST = 5;

  private final Settings settings;
  private @Nullable Outcome last;
  private @Nullable Outcome lastExit;
  private @Nullable Outcome cutInHang;
  private Duration longest = Duration.ZERO;
  private final boolean isOfKernel;
  private boolean hasPassed;
  private boolean hasSteps;

  RunEndings(Settings settings, boolean isOfKernel) {
    this.isOfKernel = isOfKernel;
    this.settings = settings;
  }

  /**
   * A run that the budget has cut short tells nothing, unless it took far longer than any other.
   */
  void note(Outcome outcome, boolean wasCutShort) {
    Duration elapsed = outcome.tally().elapsed();
    last = outcome;
    hasSteps |= outcome.tally().steps() > 0;
    hasPassed |= settings.isPass(outcome);
    if (outcome.ending() == Outcome.Ending.EXITED) {
      lastExit = outcome;
      longest = Durations.max(longest, elapsed);
    } else if (wasCutShort
        && hasPassed
        && elapsed.compareTo(longest.multipliedBy(TIMES_THE_LONGEST)) > 0) {
      cutInHang = outcome;
    }
  }

  Optional<Untested> untested(int threads, boolean hasFailure, Optional<Outcome> unjudged) {
    Outcome unjudgedHang = unjudged.orElse(cutInHang);
    Outcome exit = lastExit;
    if (exit != null && hasPassed && !hasSteps && isOfKernel) {
      return because(
          Untested.Cause.NO_THREAD,
          "The workload never came to the traced code, so nothing was tested. Check its arguments,"
              + " --module and --trace.",
          exit);
    }
    if (exit != null && threads <= 1) {
      return because(
          hasPassed ? Untested.Cause.NO_THREAD : Untested.Cause.UNEXPECTED_STATUS,
          ("The program ended with status %d and never started a second thread, so nothing was"
                  + " tested for races. Check its arguments and its input.")
              .formatted(exit.status()),
          exit);
    }
    if (exit != null && !hasPassed) {
      return because(
          Untested.Cause.UNEXPECTED_STATUS,
          ("No run passed: the program ends with status %d, not %d. See that it passes on its own,"
                  + " or give --expect-status %1$d.")
              .formatted(exit.status(), settings.expectedStatus()),
          exit);
    }
    if (exit == null && !hasFailure && (settings.runLimit() == null || threads <= 1)) {
      return because(
          Untested.Cause.NO_END,
          "No run reached the program's end"
              + (threads <= 1 ? " or started a second thread" : "")
              + ". If it only needs longer, raise --time. If it never ends, give --run-limit.",
          last);
    }
    return unjudgedHang == null
        ? Optional.empty()
        : because(
            Untested.Cause.UNJUDGED_HANG,
            "A run did not end, and the time was up before it could be told from a slow one. It"
                + " may be a hang. Raise --time.",
            unjudgedHang);
  }

  private static Optional<Untested> because(
      Untested.Cause cause, String message, @Nullable Outcome outcome) {
    return Optional.of(new Untested(cause, message, outcome == null ? "" : end(outcome.output())));
  }

  private static String end(Outcome.Output output) {
    return Stream.of(output.tail(), output.errorTail())
        .flatMap(text -> text.lines().skip(Math.max(0, text.lines().count() - MOST_LINES)))
        .collect(Collectors.joining("\n"));
  }
}

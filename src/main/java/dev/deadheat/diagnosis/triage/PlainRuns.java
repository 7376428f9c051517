package dev.deadheat.diagnosis.triage;

import dev.deadheat.diagnosis.FailingRun;
import dev.deadheat.diagnosis.RunExecutor;
import dev.deadheat.diagnosis.Symptoms;
import dev.deadheat.diagnosis.describe.FailureCase;
import dev.deadheat.diagnosis.minimize.Diagnosis;
import dev.deadheat.model.Durations;
import dev.deadheat.model.finding.Effect;
import dev.deadheat.model.finding.Story;
import dev.deadheat.model.finding.Symptom;
import dev.deadheat.model.plan.Plan;
import dev.deadheat.model.plan.Policy;
import dev.deadheat.model.run.Outcome;
import dev.deadheat.model.run.RunOptions;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * Runs the program with no control at all, in a small share of the search. That shows failures
 * whose cause the scheduler does not model.
 */
public final class PlainRuns {
  /** The share is reckoned from counts and not from real time, so that a seed repeats a search. */
  private static final int SHARE_DIVISOR = 10;

  private static final Duration COST_OF_A_RUN = Duration.ofMillis(2);
  private static final Duration COST_OF_A_START = Duration.ofMillis(5);
  private static final int NANOSECONDS_OF_WORK = 2;

  /** What a search may spend on its only plain run, and on measuring the rate of a failure. */
  private static final Duration AFFORDABLE = Duration.ofSeconds(3);

  private static final Duration LEEWAY = Duration.ofSeconds(1);
  private static final int RUNS_FOR_A_RATE = 20;
  private static final int RUNS_BEFORE_A_CLOSING_ONE = 10;

  private record Seen(Outcome outcome, long atRun, int times) {}

  private final RunExecutor executor;
  private final int expectedStatus;
  private final Map<Symptom, Seen> failures = new LinkedHashMap<>();
  private Duration credit = Duration.ZERO;
  private Duration longestClock = Duration.ZERO;
  private Duration shortestClock = Duration.ofDays(1);
  private Duration longestRun = Duration.ZERO;
  private Duration controlledTime = Duration.ZERO;
  private Duration plainTime = Duration.ZERO;
  private int controlledRuns;
  private int runs;
  private boolean isTooSlow;

  public PlainRuns(RunExecutor executor, int expectedStatus) {
    this.executor = executor;
    this.expectedStatus = expectedStatus;
  }

  /** Takes in a run of the search that passed. */
  public void notePass(Outcome.Tally tally) {
    controlledRuns++;
    controlledTime = controlledTime.plus(tally.elapsed());
    Duration clock = tally.clock().minus(tally.stalled());
    longestClock = Durations.max(longestClock, clock);
    longestRun = Durations.max(longestRun, tally.elapsed());
    if (tally.stalled().isZero()) {
      shortestClock = Durations.min(shortestClock, clock);
    }
    credit =
        credit.plus(
            COST_OF_A_RUN.plusNanos(tally.work() * NANOSECONDS_OF_WORK).dividedBy(SHARE_DIVISOR));
  }

  /** Whether a plain run is due, which the caller then makes. */
  public boolean takeTurn() {
    // Spinning threads on a busy machine can make a plain run far dearer than was reckoned.
    boolean isDear = plainTime.compareTo(controlledTime.dividedBy(SHARE_DIVISOR).plus(LEEWAY)) > 0;
    boolean isDue =
        !isTooSlow
            && !isDear
            && runs < controlledRuns / SHARE_DIVISOR
            && credit.compareTo(cost()) >= 0;
    credit = isDue ? credit.minus(cost()) : credit;
    return isDue;
  }

  /** Whether a search that is about to end has had none, and can afford one. */
  public boolean isOwed(Duration timeLeft) {
    return runs == 0
        && controlledRuns >= RUNS_BEFORE_A_CLOSING_ONE
        && cost().compareTo(Durations.min(AFFORDABLE, timeLeft)) <= 0;
  }

  /** A plain run sits out the sleeps. */
  private Duration cost() {
    return COST_OF_A_START.plus(shortestClock);
  }

  /** Makes one. If it fails in a way that none of the known symptoms explains, more follow. */
  public void run(List<Symptom> known) {
    boolean isNews =
        runOnce()
            .filter(symptom -> timesOf(symptom) == 1 && !isExplained(symptom, known))
            .isPresent();
    long end = System.nanoTime() + AFFORDABLE.toNanos();
    for (int more = 1;
        isNews
            && more < RUNS_FOR_A_RATE
            && !isTooSlow
            && (more == 1 || System.nanoTime() < end)
            && executor.timeLeft().isPositive();
        more++) {
      runOnce();
    }
  }

  private int timesOf(Symptom symptom) {
    Seen seen = failures.get(symptom);
    return seen == null ? 0 : seen.times();
  }

  private Duration limit() {
    return Duration.ofSeconds(1)
        .plus(Durations.min(longestClock, shortestClock.plus(AFFORDABLE)).multipliedBy(2))
        .plus(longestRun.multipliedBy(2));
  }

  private Optional<Symptom> runOnce() {
    Outcome outcome = executor.runUntouched(limit());
    Optional<Symptom> symptom = Symptoms.ofPlainRun(outcome, expectedStatus);
    isTooSlow |= outcome.ending() == Outcome.Ending.TIMED_OUT && symptom.isEmpty();
    runs++;
    plainTime = plainTime.plus(outcome.tally().elapsed());
    symptom.ifPresent(
        found ->
            failures.merge(
                found,
                new Seen(outcome, executor.runs(), 1),
                (first, _) -> new Seen(first.outcome(), first.atRun(), first.times() + 1)));
    return symptom;
  }

  public boolean hasUnexplainedFailure(List<Symptom> known) {
    return failures.keySet().stream().anyMatch(symptom -> !isExplained(symptom, known));
  }

  /** The failures that came only in plain runs. */
  List<FailureCase> casesBesides(List<Symptom> known) {
    return failures.entrySet().stream()
        .filter(each -> !isExplained(each.getKey(), known))
        .filter(each -> each.getValue().times() > 1 || !OutsideCheck.mayBeImposed(each.getKey()))
        .map(each -> caseOf(each.getKey(), each.getValue()))
        .toList();
  }

  private FailureCase caseOf(Symptom symptom, Seen seen) {
    RunOptions runOptions = executor.runOptions().withTimeLimit(limit());
    FailingRun run = new FailingRun(Plan.of(Policy.plain()), runOptions, seen.outcome(), symptom);
    Story.Rate rate = new Story.Rate(seen.times(), runs);
    return new FailureCase(Diagnosis.unordered(run, List.of(), rate), seen.atRun(), null, null);
  }

  private static boolean isExplained(Symptom plain, List<Symptom> known) {
    return known.stream().anyMatch(symptom -> explains(symptom, plain));
  }

  private static boolean explains(Symptom controlled, Symptom plain) {
    return switch (controlled.effect()) {
      case DEADLOCK, HANG -> plain.effect() == Effect.DEADLOCK;
      // With no guard, a misuse of memory can end in any way.
      case USE_AFTER_FREE, DOUBLE_FREE, HEAP_OVERFLOW, USE_AFTER_RETURN -> true;
      default -> controlled.effect() == plain.effect() && controlled.detail() == plain.detail();
    };
  }
}

package dev.deadheat.diagnosis.minimize;

import dev.deadheat.model.plan.Point;
import dev.deadheat.model.run.Failure;
import dev.deadheat.model.run.Step;
import dev.deadheat.model.run.StepKind;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.Stream;

/**
 * The steps without which a kind of failure makes no sense, whether or not an order needs them: the
 * free of a use after free, and the test, the signal and the wait of a lost wake-up.
 */
final class KeySteps {
  /** A test is close to its wait. */
  private static final int MOST_READS_BEFORE_A_WAIT = 48;

  private final List<Step> trace;

  private KeySteps(List<Step> trace) {
    this.trace = trace;
  }

  static List<Step> of(Trials.Recorded told) {
    Failure failure = told.run().outcome().failure();
    if (failure == null) {
      return List.of();
    }
    KeySteps keySteps = new KeySteps(told.trace());
    return switch (failure.kind()) {
      case USE_AFTER_FREE, DOUBLE_FREE -> keySteps.free(failure.culprit());
      case DEADLOCK, PARTIAL_DEADLOCK, TIMEOUT ->
          failure.others().stream()
              .filter(Failure.PendingStep::isBlocked)
              .map(pending -> keySteps.lostWakeUp(pending.step()))
              .filter(steps -> !steps.isEmpty())
              .findFirst()
              .orElse(List.of());
      default -> List.of();
    };
  }

  /** How many steps the order and the key steps are together. */
  static int lengthWith(Hypothesis hypothesis, List<Step> keySteps) {
    List<Step> ordered = hypothesis.steps();
    return hypothesis.points().size()
        + (int) keySteps.stream().filter(step -> !ordered.contains(step)).count();
  }

  /** Whether there are steps, and each is on memory that one of the others is on. */
  static boolean touch(List<Step> steps, List<Step> others) {
    return !steps.isEmpty()
        && steps.stream().allMatch(step -> others.stream().anyMatch(step::overlaps));
  }

  private List<Step> free(Step culprit) {
    // A second free is itself the trace's last step.
    boolean endsWithCulprit = !trace.isEmpty() && trace.getLast().site().equals(culprit.site());
    int at =
        lastBefore(
            trace.size() - (endsWithCulprit ? 1 : 0),
            step ->
                step.kind() == StepKind.FREE
                    && step.address() <= culprit.address()
                    && culprit.address() < step.address() + Math.max(step.size(), 1));
    return at < 0 || !trace.get(at).canBeHeld() ? List.of() : List.of(trace.get(at));
  }

  /** Empty unless the thread waits because of a test that another thread then made untrue. */
  private List<Step> lostWakeUp(Step blocked) {
    if (blocked.kind() != StepKind.SYNC) {
      return List.of();
    }
    int wait = lastBefore(trace.size(), step -> Point.at(step).equals(Point.at(blocked)));
    if (wait < 0) {
      return List.of();
    }
    List<Integer> reads = readsBefore(wait);
    int signal = lastBefore(wait, step -> wakes(step, blocked));
    for (int test : reads) {
      // Were the test made untrue only after the wait began, a signal would be missing, not lost.
      int change = overwriting(test, signal > test ? signal : wait);
      if (change >= 0) {
        List<Integer> times = new ArrayList<>(List.of(test, change, wait));
        if (signal > test) {
          times.add(signal);
        }
        expectedValueOfFutex(reads, wait).ifPresent(times::addAll);
        return times.stream().distinct().sorted().map(trace::get).toList();
      }
    }
    return List.of();
  }

  /** The thread's reads since its last wait, the latest first. Laps of a spin count once. */
  private List<Integer> readsBefore(int wait) {
    Step waiting = trace.get(wait);
    List<Integer> reads = new ArrayList<>();
    for (int time = wait - 1; time >= 0 && reads.size() < MOST_READS_BEFORE_A_WAIT; time--) {
      Step step = trace.get(time);
      if (!isOfSameThread(step, waiting)) {
        continue;
      }
      if (step.role().waits()) {
        break;
      }
      if (step.kind().isRead()
          && step.canBeHeld()
          && reads.stream().map(trace::get).noneMatch(later -> isSameRead(step, later))) {
        reads.add(time);
      }
    }
    return reads;
  }

  /** The first write by another thread that changes what was read; or -1. */
  private int overwriting(int read, int end) {
    Step test = trace.get(read);
    for (int time = read + 1; time < end; time++) {
      Step step = trace.get(time);
      if (changes(step, test) && !isOfSameThread(step, test)) {
        return step.canBeHeld() ? time : -1;
      }
    }
    return -1;
  }

  /**
   * A futex sleeps if its word has the expected value. If the word left that value and came back,
   * this gives the read of it and the write that changed it.
   */
  private Optional<List<Integer>> expectedValueOfFutex(List<Integer> reads, int wait) {
    Step waiting = trace.get(wait);
    long word = waiting.address();
    int last = lastBefore(wait, step -> step.kind().isAccess() && step.address() == word);
    // Before its last write or futex call, the thread was at another attempt.
    int begin =
        lastBefore(
            wait,
            step ->
                isOfSameThread(step, waiting) && step.address() == word && !step.kind().isRead());
    return reads.reversed().stream()
        .filter(read -> last >= 0 && read > begin && trace.get(read).address() == word)
        .filter(read -> trace.get(read).value() == trace.get(last).value())
        .findFirst()
        .map(read -> Stream.of(read, overwriting(read, wait)).filter(time -> time >= 0).toList());
  }

  private int lastBefore(int end, Predicate<Step> which) {
    int time = end - 1;
    while (time >= 0 && !which.test(trace.get(time))) {
      time--;
    }
    return time;
  }

  private static boolean changes(Step step, Step read) {
    return step.kind().isStore()
        && step.overlaps(read)
        && (step.value() != read.value() || !step.isValueKnown());
  }

  private static boolean wakes(Step step, Step wait) {
    return step.address() == wait.address()
        && step.canBeHeld()
        && (step.role() == Step.Role.WAKES || step.role() == Step.Role.WAKES_ONE);
  }

  private static boolean isSameRead(Step a, Step b) {
    return a.site().equals(b.site()) && a.address() == b.address() && a.value() == b.value();
  }

  private static boolean isOfSameThread(Step a, Step b) {
    return a.thread().number() == b.thread().number();
  }
}

package dev.deadheat.analysis.races;

import dev.deadheat.model.plan.Chain;
import dev.deadheat.model.plan.Point;
import dev.deadheat.model.run.Step;
import dev.deadheat.model.run.StepKind;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Finds an atomic that is changed and signalled without the mutex of those who test it and wait.
 * That is no data race, but both can fall between a waiter's test and its wait.
 */
final class UnguardedSignals {
  private static final int ATOMICS_KEPT = 8;
  private static final int MOST_ENTRIES = 256;

  private record Timed(Step step, long time) {}

  private record Waiter(Timed acquisition, List<Step> tests, Step waiting) {}

  /** A thread's last acquisition of one lock, and when it last took or released it. */
  private record Passage(Timed acquisition, long time, boolean isHeld) {}

  private static final class Recent {
    final Deque<Timed> atomics = new ArrayDeque<>();
    final Map<Long, Passage> locks = new HashMap<>();
    @Nullable Step waiting;
  }

  private final Map<Integer, Recent> threads = new HashMap<>();

  /** By condition and thread, the latest. */
  private final Map<Long, Map<Integer, Waiter>> waiters = new HashMap<>();

  private final Map<List<Integer>, SingleStepCandidate> singleSteps = new LinkedHashMap<>();
  private long time;

  void add(Step step) {
    if (step.kind().isPlain()) {
      return;
    }
    Timed now = new Timed(step, ++time);
    Recent thread = threads.computeIfAbsent(step.thread().number(), _ -> new Recent());
    if (step.kind().isAtomic()) {
      thread.atomics.addLast(now);
      if (thread.atomics.size() > ATOMICS_KEPT) {
        thread.atomics.removeFirst();
      }
    } else if (step.kind() == StepKind.LOCK) {
      if (thread.locks.size() == MOST_ENTRIES) {
        thread.locks.clear();
      }
      thread.locks.put(step.address(), new Passage(now, time, true));
    } else if (step.kind() == StepKind.UNLOCK) {
      release(thread, step.address());
    } else if (step.usesObject()
        && step.role() == Step.Role.AWAITS_WAKE_UP
        && step.choice() == null) {
      thread.waiting = step;
    } else if (step.role() == Step.Role.WAKES || step.role() == Step.Role.WAKES_ONE) {
      waiters
          .getOrDefault(step.address(), Map.of())
          .forEach((_, each) -> signal(thread, step, each));
    }
  }

  /** A wait on a condition is followed by the release of its mutex. */
  private void release(Recent thread, long mutex) {
    Passage passage = thread.locks.get(mutex);
    Step waiting = thread.waiting;
    thread.waiting = null;
    if (passage == null) {
      return;
    }
    thread.locks.put(mutex, new Passage(passage.acquisition(), time, false));
    if (waiting == null) {
      return;
    }
    List<Step> tests =
        thread.atomics.stream()
            .filter(each -> each.time() > passage.acquisition().time())
            .map(Timed::step)
            .filter(step -> step.kind().isRead())
            .toList();
    if (!tests.isEmpty()) {
      waiters
          .computeIfAbsent(waiting.address(), _ -> new LinkedHashMap<>())
          .put(waiting.thread().number(), new Waiter(passage.acquisition(), tests, waiting));
    }
  }

  private void signal(Recent thread, Step signal, Waiter waiter) {
    Passage own = thread.locks.get(waiter.acquisition().step().address());
    if ((own != null && own.isHeld())
        || signal.thread().number() == waiter.waiting().thread().number()
        || singleSteps.size() >= MOST_ENTRIES) {
      return;
    }
    for (Timed change : thread.atomics) {
      if (change.step().kind() == StepKind.ATOMIC_WRITE
          && (own == null || own.time() < change.time())) {
        waiter.tests().stream()
            .filter(change.step()::overlaps)
            .findFirst()
            .ifPresent(test -> note(own, waiter, test, change.step(), signal));
      }
    }
  }

  private void note(@Nullable Passage own, Waiter waiter, Step test, Step change, Step signal) {
    Step acquisition = waiter.acquisition().step();
    if (!Stream.of(acquisition, test, change, signal, waiter.waiting()).allMatch(Step::canBeHeld)) {
      return;
    }
    List<Chain> chains = new ArrayList<>();
    if (own != null && own.acquisition().step().canBeHeld()) {
      // The waiter will be stopped with the mutex held, so the other must be past it by then.
      chains.add(Chain.of(Point.at(own.acquisition().step()), Point.at(acquisition)));
    }
    chains.add(Chain.of(Point.at(test), Point.at(change)));
    chains.add(Chain.of(Point.at(signal), Point.at(waiter.waiting())));
    // The last signal of a context is the likeliest to have no other after it.
    singleSteps.put(
        List.of(signal.context().id(), waiter.waiting().thread().number()),
        new SingleStepCandidate(
            SingleStepCandidate.Kind.UNHEARD_SIGNAL, signal, List.copyOf(chains)));
  }

  List<SingleStepCandidate> singleSteps() {
    return List.copyOf(singleSteps.values());
  }
}

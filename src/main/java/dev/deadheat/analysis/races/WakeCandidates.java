package dev.deadheat.analysis.races;

import dev.deadheat.analysis.races.SingleStepCandidate.Kind;
import dev.deadheat.model.plan.Chain;
import dev.deadheat.model.plan.Choice;
import dev.deadheat.model.run.Step;
import dev.deadheat.model.run.StepKind;
import it.unimi.dsi.fastutil.longs.Long2ObjectMap;
import it.unimi.dsi.fastutil.longs.Long2ObjectOpenHashMap;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Finds the waits that could end in another way than they did. */
final class WakeCandidates {
  /** Tells the waits that are worth a try each: the first and the last of a context. */
  private record Key(Kind kind, int context, int thread, boolean isFirst) {}

  private final Long2ObjectMap<Map<Integer, Step>> waiters = new Long2ObjectOpenHashMap<>();
  private final Map<Key, SingleStepCandidate> singleSteps = new LinkedHashMap<>();

  void add(Step step) {
    if (step.kind() != StepKind.SYNC) {
      return;
    }
    Map<Integer, Step> line = waiters.get(step.address());
    // A wait that ends spuriously never joins the queue of waiters.
    switch (Choice.SPURIOUS_WAKE_UP.equals(step.choice()) ? Step.Role.OTHER : step.role()) {
      case AWAITS_WAKE_UP -> {
        waiters
            .computeIfAbsent(step.address(), _ -> new LinkedHashMap<>())
            .put(step.thread().number(), step);
        note(Kind.SPURIOUS_WAKING, step, Choice.SPURIOUS_WAKE_UP);
      }
      case WAKES_ONE -> {
        if (line != null) {
          wakeOne(line);
        }
      }
      case WAKES -> waiters.remove(step.address());
      default -> {
        if (line != null) {
          line.remove(step.thread().number());
        }
      }
    }
    if (line != null && line.isEmpty()) {
      waiters.remove(step.address());
    }
  }

  private void wakeOne(Map<Integer, Step> line) {
    Step woken =
        line.values().stream()
            .filter(wait -> Choice.WOKEN_FIRST.equals(wait.choice()))
            .findFirst()
            .orElse(line.values().iterator().next());
    line.remove(woken.thread().number());
    // Of a crowd at one place, one is as good as the next.
    Map<Integer, Step> lastOfContext = new LinkedHashMap<>();
    line.values().forEach(wait -> lastOfContext.put(wait.context().id(), wait));
    lastOfContext.values().forEach(wait -> note(Kind.OTHER_WAITER, wait, Choice.WOKEN_FIRST));
  }

  private void note(Kind kind, Step wait, Choice choice) {
    if (wait.canBeHeld()) {
      int context = wait.context().id();
      int thread = wait.thread().number();
      SingleStepCandidate singleStep =
          new SingleStepCandidate(kind, wait, List.of(Chain.choosing(wait, choice)));
      if (singleSteps.putIfAbsent(new Key(kind, context, thread, true), singleStep) != null) {
        singleSteps.put(new Key(kind, context, thread, false), singleStep);
      }
    }
  }

  Collection<SingleStepCandidate> singleSteps() {
    return singleSteps.values();
  }
}

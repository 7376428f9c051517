package dev.deadheat.analysis.races;

import dev.deadheat.model.plan.Chain;
import dev.deadheat.model.plan.Point;
import dev.deadheat.model.run.Step;
import dev.deadheat.model.run.StepKind;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.function.IntPredicate;

/**
 * Finds the steps after which a thread may still need the code of a library that another unloads.
 */
final class Unloads {
  private static final int MOST_UNLOADS = 16;
  private static final int MOST_STEPS_AN_UNLOAD = 16;

  private final List<SingleStepCandidate> singleSteps = new ArrayList<>();
  private int unloads;

  /** {@code steps} has the latest one for each thread and site. */
  void add(Step unload, Collection<Step> steps, IntPredicate isJoined) {
    if (!unload.canBeHeld() || unloads++ >= MOST_UNLOADS) {
      return;
    }
    steps.stream()
        .filter(
            step ->
                !step.thread().equals(unload.thread()) && !isJoined.test(step.thread().number()))
        .filter(step -> step.thread().name().sharesMemoryWith(unload.thread().name()))
        .filter(step -> leadsInto(unload, step))
        .sorted(
            Comparator.comparing((Step step) -> step.kind() != StepKind.RETURN)
                .thenComparing(Step::site))
        .limit(MOST_STEPS_AN_UNLOAD)
        .forEach(
            step ->
                singleSteps.add(
                    new SingleStepCandidate(
                        SingleStepCandidate.Kind.AFTER_UNLOADING,
                        step,
                        List.of(Chain.of(Point.at(unload), Point.at(step))))));
  }

  /**
   * It comes before the thread's destructors, is called from the library, or reads a pointer to it.
   */
  private static boolean leadsInto(Step unload, Step step) {
    long offset = step.value() - unload.addressInProcess();
    return step.kind() == StepKind.RETURN
        || step.context().sites().stream()
            .anyMatch(site -> site.module().equals(unload.unloadedModule()))
        || (step.kind().isRead() && offset >= 0 && offset < unload.size());
  }

  List<SingleStepCandidate> singleSteps() {
    return singleSteps;
  }
}

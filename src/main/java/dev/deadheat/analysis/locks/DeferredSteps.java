package dev.deadheat.analysis.locks;

import dev.deadheat.model.probe.Probe;
import dev.deadheat.model.run.Step;
import dev.deadheat.model.run.StepKind;
import dev.deadheat.model.run.TraceSink;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/** Steps kept until later ones show whether an atomic among them took a lock. */
final class DeferredSteps implements TraceSink {
  /** The probe leaves out none of a run's first so many. */
  static final int ATOMIC_WRITES_KEPT = Probe.ATOMIC_WRITES_KEPT;

  /** About 50 MB. */
  private static final int MOST_STEPS = 1_000_000;

  private record Fresh(int beforeStep, long address, long length) {}

  private final List<Step> earlierCreations;
  private final List<Step> steps = new ArrayList<>();
  private final List<Fresh> freshMemory = new ArrayList<>();
  private final Set<String> modulesWithAtomics = new HashSet<>();
  private int atomicWrites;
  private int completeSteps;

  /** {@code earlierCreations} started the threads that were there before the first step. */
  DeferredSteps(List<Step> earlierCreations) {
    this.earlierCreations = List.copyOf(earlierCreations);
  }

  List<Step> earlierCreations() {
    return earlierCreations;
  }

  @Override
  public void step(Step step) {
    steps.add(step);
    if (atomicWrites < ATOMIC_WRITES_KEPT) {
      completeSteps++;
      if (step.kind() == StepKind.ATOMIC_WRITE) {
        atomicWrites++;
        modulesWithAtomics.add(step.site().module());
      }
    }
  }

  @Override
  public void fresh(long address, long length) {
    freshMemory.add(new Fresh(steps.size(), address, length));
  }

  boolean isFull() {
    return steps.size() + freshMemory.size() >= MOST_STEPS;
  }

  Set<String> modulesWithAtomics() {
    return modulesWithAtomics;
  }

  void replay(TraceSink sink) {
    replay(sink, steps.size());
  }

  /** Stops where an unlock could be missing from the recording. */
  void replayWhileComplete(TraceSink sink) {
    replay(sink, completeSteps);
  }

  private void replay(TraceSink sink, int count) {
    int next = 0;
    for (Fresh fresh : freshMemory) {
      if (fresh.beforeStep() > count) {
        break;
      }
      steps.subList(next, fresh.beforeStep()).forEach(sink::step);
      next = fresh.beforeStep();
      sink.fresh(fresh.address(), fresh.length());
    }
    steps.subList(next, count).forEach(sink::step);
  }
}

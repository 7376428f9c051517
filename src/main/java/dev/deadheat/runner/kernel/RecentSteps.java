package dev.deadheat.runner.kernel;

import dev.deadheat.model.run.CallSink;
import dev.deadheat.model.run.Step;
import dev.deadheat.model.run.TraceSink;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;

/** Passes a run's steps on, and keeps the last of them in case that it fails. */
final class RecentSteps implements TraceSink {
  private static final int MOST_STEPS = 20_000;

  private final TraceSink sink;
  private final Deque<Step> steps = new ArrayDeque<>();

  RecentSteps(TraceSink sink) {
    this.sink = sink;
  }

  @Override
  public void step(Step step) {
    if (steps.size() == MOST_STEPS) {
      steps.removeFirst();
    }
    steps.addLast(step);
    sink.step(step);
  }

  @Override
  public void fresh(long address, long length) {
    sink.fresh(address, length);
  }

  @Override
  public CallSink calls() {
    return sink.calls();
  }

  List<Step> steps() {
    return List.copyOf(steps);
  }
}

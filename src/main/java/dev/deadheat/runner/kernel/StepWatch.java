package dev.deadheat.runner.kernel;

import dev.deadheat.model.run.CallSink;
import dev.deadheat.model.run.Step;
import dev.deadheat.model.run.TraceSink;
import java.util.function.Consumer;

/** Passes on all that a run gives, and shows its steps to a watcher too. */
record StepWatch(TraceSink sink, Consumer<Step> watcher) implements TraceSink {
  @Override
  public void step(Step step) {
    watcher.accept(step);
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
}

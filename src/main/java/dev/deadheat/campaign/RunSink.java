package dev.deadheat.campaign;

import dev.deadheat.model.CallSink;
import dev.deadheat.model.FeedbackSink;
import dev.deadheat.model.Site;
import dev.deadheat.model.Step;
import dev.deadheat.model.TraceSink;

/** Sends each kind of a run's events to whoever analyses it. */
record RunSink(TraceSink steps, CallSink calls, FeedbackSink feedback) implements TraceSink {
  @Override
  public void step(Step step) {
    steps.step(step);
  }

  @Override
  public void fresh(long address, long length) {
    steps.fresh(address, length);
  }

  @Override
  public void busy(Site site, boolean isSpinning) {
    steps.busy(site, isSpinning);
  }

  @Override
  public void stack(int thread, long address, long length) {
    steps.stack(thread, address, length);
  }
}

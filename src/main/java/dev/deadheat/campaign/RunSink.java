package dev.deadheat.campaign;

import dev.deadheat.model.plan.Site;
import dev.deadheat.model.run.CallSink;
import dev.deadheat.model.run.FeedbackSink;
import dev.deadheat.model.run.Step;
import dev.deadheat.model.run.TraceSink;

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

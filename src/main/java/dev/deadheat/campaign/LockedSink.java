package dev.deadheat.campaign;

import dev.deadheat.model.plan.Site;
import dev.deadheat.model.run.CallSink;
import dev.deadheat.model.run.FeedbackSink;
import dev.deadheat.model.run.Step;
import dev.deadheat.model.run.TraceSink;
import java.util.concurrent.locks.ReentrantLock;

/** Takes the campaign's lock for each thing that a run reports. */
record LockedSink(TraceSink sink, ReentrantLock lock) implements TraceSink, CallSink, FeedbackSink {
  private void locked(Runnable action) {
    lock.lock();
    try {
      action.run();
    } finally {
      lock.unlock();
    }
  }

  @Override
  public void step(Step step) {
    locked(() -> sink.step(step));
  }

  @Override
  public void fresh(long address, long length) {
    locked(() -> sink.fresh(address, length));
  }

  @Override
  public void busy(Site site, boolean isSpinning) {
    locked(() -> sink.busy(site, isSpinning));
  }

  @Override
  public void stack(int thread, long address, long length) {
    locked(() -> sink.stack(thread, address, length));
  }

  @Override
  public CallSink calls() {
    return this;
  }

  @Override
  public void call(long call, long function) {
    locked(() -> sink.calls().call(call, function));
  }

  @Override
  public void adjacent(long first, long second) {
    locked(() -> sink.calls().adjacent(first, second));
  }

  @Override
  public void concurrent(long first, long second) {
    locked(() -> sink.calls().concurrent(first, second));
  }

  @Override
  public FeedbackSink feedback() {
    return this;
  }

  @Override
  public void branch(long branch) {
    locked(() -> sink.feedback().branch(branch));
  }

  @Override
  public void comparison(byte[] left, byte[] right) {
    locked(() -> sink.feedback().comparison(left, right));
  }
}

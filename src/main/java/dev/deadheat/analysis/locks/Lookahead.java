package dev.deadheat.analysis.locks;

import dev.deadheat.model.run.Step;
import dev.deadheat.model.run.StepKind;
import dev.deadheat.model.run.TraceSink;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Deque;
import java.util.List;
import java.util.function.ToIntFunction;
import org.jspecify.annotations.Nullable;

/**
 * Delays a run's steps from its first atomic write on, and passes them on with the holds of found
 * locks marked. So a site that the run refutes protects nothing in any part of it.
 */
public final class Lookahead implements TraceSink {
  /** Takes the steps, and is told between them which found locks are held. */
  public interface Receiver extends TraceSink {
    void beginHold(Step acquisition);

    void endHold(Step atomic);
  }

  private final FoundLocks locks;
  private final Receiver receiver;
  private final List<Step> creations = new ArrayList<>();
  private @Nullable DeferredSteps deferred;
  private boolean hasFlushed;

  public Lookahead(FoundLocks locks, Receiver receiver) {
    this.locks = locks;
    this.receiver = receiver;
  }

  @Override
  public void step(Step step) {
    if (deferred == null && !hasFlushed && step.kind() == StepKind.ATOMIC_WRITE) {
      deferred = new DeferredSteps(creations);
    }
    if (deferred != null) {
      deferred.step(step);
      flushIfFull();
      return;
    }
    if (!hasFlushed && step.kind() == StepKind.CREATE) {
      creations.add(step);
    }
    receiver.step(step);
  }

  @Override
  public void fresh(long address, long length) {
    (deferred == null ? receiver : deferred).fresh(address, length);
    flushIfFull();
  }

  /** Later steps are passed on at once, and no found lock protects them. */
  public void flush() {
    DeferredSteps delayed = deferred;
    deferred = null;
    hasFlushed = true;
    if (delayed != null) {
      Marker marker = new Marker(locks.holdsIn(delayed));
      delayed.replay(marker);
      marker.endHoldsBefore(Integer.MAX_VALUE);
    }
  }

  private void flushIfFull() {
    if (deferred != null && deferred.isFull()) {
      flush();
    }
  }

  private final class Marker implements TraceSink {
    private final Deque<FoundHold> beginning;
    private final Deque<FoundHold> ending;
    private int index;

    Marker(List<FoundHold> holds) {
      beginning = sorted(holds, FoundHold::after);
      ending = sorted(holds, FoundHold::before);
    }

    @Override
    public void step(Step step) {
      endHoldsBefore(index);
      receiver.step(step);
      while (!beginning.isEmpty() && beginning.getFirst().after() <= index) {
        receiver.beginHold(beginning.removeFirst().acquisition());
      }
      index++;
    }

    @Override
    public void fresh(long address, long length) {
      receiver.fresh(address, length);
    }

    void endHoldsBefore(int next) {
      while (!ending.isEmpty() && ending.getFirst().before() <= next) {
        receiver.endHold(ending.removeFirst().atomic());
      }
    }

    private static Deque<FoundHold> sorted(List<FoundHold> holds, ToIntFunction<FoundHold> key) {
      return new ArrayDeque<>(holds.stream().sorted(Comparator.comparingInt(key)).toList());
    }
  }
}

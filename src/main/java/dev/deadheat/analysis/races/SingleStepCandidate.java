package dev.deadheat.analysis.races;

import dev.deadheat.model.plan.Chain;
import dev.deadheat.model.plan.Point;
import dev.deadheat.model.run.Step;
import java.util.List;

/** One step at which a plan can make something happen that no pair of rival steps shows. */
public record SingleStepCandidate(Kind kind, Step step, List<Chain> chains) {
  /** The most promising come first. */
  public enum Kind {
    /** A signal that may come between a waiter's test and its wait. */
    UNHEARD_SIGNAL,
    /** The first step at which a repeating timer could tick, in a run too short for any tick. */
    TIMER_TICK,
    /** A step that may need a library, and may come after that is unloaded. */
    AFTER_UNLOADING,
    /** A step that conflicts with a signal's handler, or follows a read of what that writes. */
    SIGNAL_LANDING,
    /** A thread's last use of another's stack, which may come after the frame has ended. */
    LAST_BORROWING,
    SPURIOUS_WAKING,
    /** A waiter that a signal passed over. */
    OTHER_WAITER,
    /** A use of another's stack that its thread made before it turned to something else. */
    BORROWING,
    /**
     * A release or a write that a fork may come just before, and whose lock or memory its child
     * uses.
     */
    INTERRUPTING_FORK
  }

  /** The step waits until nothing else can run. */
  SingleStepCandidate(Kind kind, Step step) {
    this(kind, step, List.of(Chain.of(Point.at(step).with(Point.Flag.LAST))));
  }

  static SingleStepCandidate ofFork(Step step, Step fork) {
    Chain chain = Chain.witness(Point.at(fork), Point.inContextOf(step));
    return new SingleStepCandidate(Kind.INTERRUPTING_FORK, step, List.of(chain));
  }
}

package dev.deadheat.model.run;

import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A run that the probe ended.
 *
 * @param culprit the failing step; of kind YIELD if it was no access
 * @param others each other thread's pending step; for a deadlock or a timeout, all threads
 * @param headline of the kernel's own report, if it made one
 * @param leadUp the run's last recorded steps, if it cannot be played again to get them
 */
public record Failure(
    Kind kind,
    int signal,
    Step culprit,
    Memory memory,
    List<PendingStep> others,
    @Nullable String headline,
    List<Step> leadUp) {
  public Failure after(List<Step> steps) {
    return new Failure(kind, signal, culprit, memory, others, headline, steps);
  }

  /** Named as in the probe's {@code failure_kind}. */
  public enum Kind {
    SIGNAL,
    USE_AFTER_FREE,
    DOUBLE_FREE,
    HEAP_OVERFLOW,
    DEADLOCK,
    TIMEOUT,
    USE_AFTER_RETURN,
    /** Other threads can still act. They are not among {@code others}. */
    PARTIAL_DEADLOCK,
    /** These three misuse a mutex. */
    FOREIGN_UNLOCK,
    NEEDLESS_UNLOCK,
    LOCKED_DESTROY
  }

  /** The step that a thread was about to take or was blocked in, and who had its mutex. */
  public record PendingStep(Step step, boolean isBlocked, @Nullable RunThread lockOwner) {}

  public boolean isOnFreedMemory() {
    return kind == Kind.USE_AFTER_FREE || kind == Kind.DOUBLE_FREE;
  }

  public boolean isStuck() {
    return kind == Kind.DEADLOCK || kind == Kind.PARTIAL_DEADLOCK || kind == Kind.TIMEOUT;
  }

  /** Whoever joins a stuck thread is stuck too, which tells nothing about the cause. */
  public Stream<Step> stepsAtFault() {
    return isStuck()
        ? others.stream().map(PendingStep::step).filter(step -> step.kind() != StepKind.JOIN)
        : Stream.of(culprit);
  }
}

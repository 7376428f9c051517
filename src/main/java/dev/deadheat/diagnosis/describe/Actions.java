package dev.deadheat.diagnosis.describe;

import dev.deadheat.model.plan.Choice;
import dev.deadheat.model.run.Failure;
import dev.deadheat.model.run.RunThread;
import dev.deadheat.model.run.Step;
import dev.deadheat.model.run.StepKind;

/** Steps in words. */
final class Actions {
  private static final long LARGEST_DECIMAL = 1L << 20;

  private Actions() {}

  static String verb(Step step) {
    Choice choice = step.choice();
    if (choice != null && !choice.words().action().isEmpty()) {
      return choice.words().action();
    }
    if (isToldAsCall(step)) {
      return "calls " + step.call();
    }
    return switch (step.kind()) {
      case READ -> "reads";
      case WRITE -> "writes";
      case ATOMIC_READ -> "atomically reads";
      case ATOMIC_WRITE -> "atomically writes";
      case FREE -> "frees a block";
      case LOCK -> "takes a lock";
      case READ_LOCK -> "takes a read lock";
      case UNLOCK -> "releases a lock";
      case SYNC -> verb(step.role());
      case IO -> "does input or output";
      case CREATE -> "creates a thread";
      case FORK -> "forks";
      case JOIN -> "joins a thread";
      case YIELD -> "pauses";
      case EXIT -> "ends the process";
      case INIT -> "initialises the object";
      case DESTROY -> "destroys the object";
      case CLOSE, CLOSE_ON_EXEC, FILE_READ, FILE_WRITE, CALL_ERROR -> "uses a file";
      case ALLOCATE -> "allocates";
      case RETURN -> "returns, and has yet to run its destructors";
      case LIBRARY_LOCK, SIGNAL_SOURCE, SIGNAL_MASK, SIGNAL -> "calls the C library";
    };
  }

  /** The accesses of a call's buffers share its site, but keep their own words. */
  static boolean isToldAsCall(Step step) {
    return step.call() != null
        && (!step.kind().isAccess()
            || step.kind() == StepKind.FREE
            || step.call().equals("mprotect"));
  }

  private static String verb(Step.Role role) {
    return switch (role) {
      case OTHER -> "synchronises";
      case WAITS, AWAITS_WAKE_UP -> "waits";
      case WAKES, WAKES_ONE -> "signals";
      case SENDS_SIGNAL -> "sends a signal";
      case REFUSED -> "fails to take a lock";
    };
  }

  /** With the value, where there is one. */
  static String done(Step step, boolean isPointer, Pointers pointers) {
    if (!hasValue(step)) {
      return verb(step) + (step.value() == Step.HIDDEN_VALUE ? " library state" : "");
    }
    return verb(step) + " " + valueOf(step, isPointer, pointers);
  }

  /** What a stale read did not see. */
  static String missed(Step store, boolean isPointer, Pointers pointers) {
    return ", though thread %d has stored %s"
        .formatted(
            store.thread().number(),
            hasValue(store) ? valueOf(store, isPointer, pointers) : "newer bytes");
  }

  private static String valueOf(Step step, boolean isPointer, Pointers pointers) {
    long value = step.size() == Integer.BYTES ? (int) step.value() : step.value();
    if (value == 0 && isPointer && step.size() == Long.BYTES) {
      return "NULL";
    }
    return holdsPointer(step) ? pointers.valueOf(step) : String.valueOf(value);
  }

  static boolean holdsPointer(Step step) {
    boolean isOfKernel = step.address() < 0 && step.value() < -LARGEST_DECIMAL;
    return hasValue(step)
        && step.size() == Long.BYTES
        && (step.value() > LARGEST_DECIMAL || isOfKernel);
  }

  private static boolean hasValue(Step step) {
    return step.kind().isAccess()
        && step.kind() != StepKind.FREE
        && step.size() <= Long.BYTES
        && step.isValueKnown();
  }

  static String stuck(Failure.PendingStep pending) {
    Step step = pending.step();
    if (!pending.isBlocked()) {
      return "is running";
    }
    RunThread owner = pending.lockOwner();
    if (owner != null
        && !Step.isRunWide(step.address())
        && !owner.name().sharesMemoryWith(step.thread().name())) {
      return "waits for a lock that thread " + owner.number() + " held at the fork";
    }
    if (owner != null) {
      return owner.number() == step.thread().number()
          ? "waits for its own lock"
          : "waits for thread " + owner.number() + "'s lock";
    }
    return switch (step.kind()) {
      case LOCK, READ_LOCK -> "waits for a lock";
      case JOIN -> "waits for a thread to end";
      case SYNC -> "waits to be woken";
      case IO -> "waits for input";
      case LIBRARY_LOCK -> "waits for the C library's lock, which the interrupted call holds";
      case DESTROY -> "waits to destroy a condition that has waiters";
      default -> "sleeps";
    };
  }
}

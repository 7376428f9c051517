package dev.deadheat.model;

import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;

/** Knows which phase a command is in, and whether it must stop: for a signal, or its deadline. */
public final class Supervisor {
  private static final long POLL_MILLISECONDS = 20;
  private static final Duration SIGNAL_DELAY = Duration.ofMillis(100);

  private final BooleanSupplier isInterrupted;
  private final Deadline deadline;
  private volatile Phase phase = Phase.STARTING;

  public Supervisor(BooleanSupplier isInterrupted, Deadline deadline) {
    this.isInterrupted = isInterrupted;
    this.deadline = deadline;
  }

  public boolean isInterrupted() {
    return isInterrupted.getAsBoolean();
  }

  public boolean mustStop() {
    return isInterrupted() || deadline.hasPassed();
  }

  /** For when a child has failed: Ctrl-C can end it before it reaches Deadheat's own handler. */
  public boolean mustStopSoon() {
    if (!mustStop()) {
      try {
        Thread.sleep(SIGNAL_DELAY);
      } catch (InterruptedException _) {
        Thread.currentThread().interrupt();
      }
    }
    return mustStop();
  }

  /** The error for work that was stopped, and without which nothing can be tested. */
  public BadInputException stoppedIn(String work) {
    return new BadInputException(
        isInterrupted()
            ? work + " was interrupted."
            : work + " did not end in time. Raise --time.");
  }

  public Phase phase() {
    return phase;
  }

  public void enter(Phase next) {
    phase = next;
  }

  public <T> T during(Phase inner, Supplier<T> work) {
    Phase outer = phase;
    phase = inner;
    try {
      return work.get();
    } finally {
      phase = outer;
    }
  }

  /**
   * For a long computation that changes nothing. It gets a thread of its own, which is left behind
   * if the search must stop first.
   */
  public <T> Optional<T> unlessStopped(Phase inner, Callable<T> computation) {
    FutureTask<T> task = new FutureTask<>(computation);
    Thread.ofPlatform().daemon().start(task);
    return during(inner, () -> await(task));
  }

  private <T> Optional<T> await(FutureTask<T> task) {
    while (!mustStop()) {
      try {
        return Optional.of(task.get(POLL_MILLISECONDS, TimeUnit.MILLISECONDS));
      } catch (TimeoutException _) {
        // It is time to look again.
      } catch (InterruptedException _) {
        Thread.currentThread().interrupt();
        break;
      } catch (ExecutionException failure) {
        if (failure.getCause() instanceof Error error) {
          throw error;
        }
        throw failure.getCause() instanceof RuntimeException cause
            ? cause
            : new IllegalStateException(failure);
      }
    }
    return Optional.empty();
  }
}

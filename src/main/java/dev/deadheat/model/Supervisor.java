package dev.deadheat.model;

import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;

/** Knows which phase a search is in, and whether it must stop. */
public final class Supervisor {
  private static final long POLL_MILLISECONDS = 20;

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

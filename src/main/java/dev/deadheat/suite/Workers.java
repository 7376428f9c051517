package dev.deadheat.suite;

import java.util.List;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.function.Consumer;

/** Does some work on several threads. */
final class Workers {
  private Workers() {}

  /** Begins the items in their order. Returns, or throws what one threw, when all have ended. */
  static <T> void each(List<T> items, int count, Consumer<T> work) {
    List<? extends Future<?>> results;
    try (ExecutorService threads = Executors.newFixedThreadPool(Math.max(1, count))) {
      results = items.stream().map(item -> threads.submit(() -> work.accept(item))).toList();
    }
    for (Future<?> result : results) {
      if (result.state() == Future.State.FAILED) {
        throw result.exceptionNow() instanceof RuntimeException thrown
            ? thrown
            : new IllegalStateException(result.exceptionNow());
      }
    }
  }
}

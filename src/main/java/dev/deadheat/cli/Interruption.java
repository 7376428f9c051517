package dev.deadheat.cli;

import dev.deadheat.model.Deadline;
import dev.deadheat.model.Supervisor;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;

/** Lets a command finish its report after Ctrl-C or SIGTERM. */
final class Interruption {
  private static final CompletableFuture<Integer> STATUS = new CompletableFuture<>();
  private static volatile boolean hasHappened;

  private Interruption() {}

  static void install() {
    Runtime.getRuntime().addShutdownHook(new Thread(Interruption::awaitReport));
  }

  static boolean hasHappened() {
    return hasHappened;
  }

  /** Stops a command's work at a signal, or at this deadline. */
  static Supervisor supervisor(Deadline deadline) {
    return new Supervisor(Interruption::hasHappened, deadline);
  }

  static void finish(int status) {
    STATUS.complete(status);
  }

  private static void awaitReport() {
    if (!STATUS.isDone()) {
      hasHappened = true;
      int status = STATUS.completeOnTimeout(Main.OWN_FAULT, 1, TimeUnit.MINUTES).join();
      // Otherwise the JVM ends with 128 plus the signal's number.
      if (status == Main.FOUND || status == Main.OWN_FAULT) {
        Runtime.getRuntime().halt(status);
      }
    }
  }
}

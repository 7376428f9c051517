package dev.deadheat.os;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.deadheat.model.launch.VariableChange;
import dev.deadheat.model.run.Signals;
import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.function.BooleanSupplier;

/**
 * A command that was run once, with no probe and no input.
 *
 * @param status that of SIGKILL if it did not end in time, or was stopped
 */
public record Subprocess(int status, String out, String err) {
  /** As a shell has it. */
  public static final int NOT_STARTED = 127;

  private static final int KILLED = 128 + Signals.KILL;
  private static final int LINES_QUOTED = 10;
  private static final Duration POLL_INTERVAL = Duration.ofMillis(20);

  /** What it leaves running, such as a fixture's server, is not waited for. */
  public static Subprocess run(
      List<String> command,
      Path directory,
      List<VariableChange> environment,
      Duration limit,
      BooleanSupplier mustStop) {
    if (mustStop.getAsBoolean()) {
      return new Subprocess(KILLED, "", "");
    }
    try (Scratch scratch = Scratch.onDisk()) {
      Path out = scratch.path().resolve("out");
      Path err = scratch.path().resolve("err");
      ProcessBuilder builder =
          Environment.asUser(command)
              .directory(directory.toFile())
              .redirectInput(new File("/dev/null"))
              .redirectOutput(out.toFile())
              .redirectError(err.toFile());
      environment.forEach(change -> change.applyTo(builder.environment()));
      Process process;
      try {
        process = builder.start();
      } catch (IOException e) {
        return new Subprocess(NOT_STARTED, "", String.valueOf(e.getMessage()));
      }
      try (var _ = CleanupWatchdog.ends(process)) {
        end(process, limit, mustStop);
      }
      return new Subprocess(
          process.exitValue(),
          new String(Files.readAllBytes(out), UTF_8),
          new String(Files.readAllBytes(err), UTF_8));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** The end of its errors or, if there are none, of its output. */
  public String lastWords() {
    List<String> lines = (err.isBlank() ? out : err).strip().lines().toList();
    return String.join("\n", lines.subList(Math.max(0, lines.size() - LINES_QUOTED), lines.size()));
  }

  public static boolean endsWithin(Process process, Duration limit) {
    try {
      return process.waitFor(limit);
    } catch (InterruptedException _) {
      Thread.currentThread().interrupt();
      return false;
    }
  }

  /** Waits for a process, and kills it at the limit or as soon as the command must stop. */
  public static void end(Process process, Duration limit, BooleanSupplier mustStop) {
    long start = System.nanoTime();
    while (System.nanoTime() - start < limit.toNanos()
        && !mustStop.getAsBoolean()
        && !Thread.currentThread().isInterrupted()) {
      if (endsWithin(process, POLL_INTERVAL)) {
        return;
      }
    }
    kill(process);
  }

  /** With its descendants, unless it has ended. */
  public static void kill(Process process) {
    if (!process.isAlive()) {
      return;
    }
    List<ProcessHandle> descendants = process.descendants().toList();
    process.destroyForcibly().onExit().join();
    descendants.forEach(Kill::process);
  }
}

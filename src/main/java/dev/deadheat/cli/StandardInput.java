package dev.deadheat.cli;

import dev.deadheat.model.BadInputException;
import dev.deadheat.model.Phase;
import dev.deadheat.model.Supervisor;
import dev.deadheat.os.Proc;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;

/** Saves Deadheat's standard input, so that each run can be given the same bytes. */
final class StandardInput {
  private static final long MOST_BYTES = 1L << 30;

  /** Build systems and CI often leave a pipe open that nobody will write to. */
  private static final Duration FIRST_BYTE_WITHIN = Duration.ofSeconds(1);

  private final Path file;
  private final long deadline = System.nanoTime() + FIRST_BYTE_WITHIN.toNanos();
  private final CompletableFuture<Integer> firstByte = new CompletableFuture<>();

  StandardInput(Path file) {
    this.file = file;
    // If the input was closed, descriptor 0 is now one of the JVM's own files.
    String opened = Proc.fileOf(0);
    if (Proc.isTerminal(0)
        || opened.isEmpty()
        || Path.of(opened).startsWith(System.getProperty("java.home", "/none"))) {
      firstByte.complete(-1);
    } else {
      Thread.ofPlatform().daemon().start(this::readFirstByte);
    }
  }

  private void readFirstByte() {
    try {
      firstByte.complete(System.in.read());
    } catch (IOException _) {
      firstByte.complete(-1);
    }
  }

  /** Empty if there is no input. */
  Optional<Path> await(Supervisor supervisor) {
    int silent = -2;
    int first =
        firstByte
            .completeOnTimeout(
                silent, Math.max(0, deadline - System.nanoTime()), TimeUnit.NANOSECONDS)
            .join();
    if (first == silent) {
      System.err.println(
          "deadheat: standard input is silent, so the program gets none. To give it some, use <"
              + " FILE.");
    }
    if (first < 0) {
      return Optional.empty();
    }
    return Optional.of(
        supervisor
            .unlessStopped(Phase.STARTING, () -> save(first))
            .orElseThrow(() -> supervisor.stoppedIn("the reading of standard input")));
  }

  private Path save(int first) {
    try (FileChannel copy =
        FileChannel.open(file, StandardOpenOption.CREATE_NEW, StandardOpenOption.WRITE)) {
      copy.write(ByteBuffer.wrap(new byte[] {(byte) first}));
      if (copy.transferFrom(Channels.newChannel(System.in), 1, MOST_BYTES) == MOST_BYTES) {
        throw new BadInputException(
            "standard input is longer than the limit of 1 GB. Give the program a file by name.");
      }
      return file;
    } catch (IOException e) {
      throw new BadInputException(
          "cannot save standard input: " + e.getMessage() + ". Set TMPDIR to a folder with room.",
          e);
    }
  }
}

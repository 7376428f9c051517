package dev.deadheat.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertTimeoutPreemptively;

import dev.deadheat.testing.Shell;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.InputStream;
import java.io.PrintStream;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;

/** Runs a command of bin/deadheat without the launcher, for {@link Shell#warm}. */
public final class InThisJvm {
  private InThisJvm() {}

  public static Shell.Result run(
      Path directory, List<String> command, byte[] input, Duration timeout) {
    String[] arguments = command.stream().skip(1).toArray(String[]::new);
    ByteArrayOutputStream out = new ByteArrayOutputStream();
    ByteArrayOutputStream err = new ByteArrayOutputStream();
    InputStream ownIn = System.in;
    PrintStream ownOut = System.out;
    PrintStream ownErr = System.err;
    System.setProperty("deadheat.command", command.getFirst());
    System.setIn(new ByteArrayInputStream(input));
    System.setOut(new PrintStream(out, true, UTF_8));
    System.setErr(new PrintStream(err, true, UTF_8));
    try {
      int status =
          assertTimeoutPreemptively(
              timeout,
              () -> Main.executeIn(directory.toRealPath(), arguments),
              () -> command + "\n" + err.toString(UTF_8));
      return new Shell.Result(command, status, out.toString(UTF_8), err.toString(UTF_8));
    } finally {
      System.setIn(ownIn);
      System.setOut(ownOut);
      System.setErr(ownErr);
    }
  }
}

package dev.deadheat.testing;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.deadheat.cli.InThisJvm;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Runs commands for tests. Immutable: each setting gives a new shell. */
public final class Shell {
  public static final Path HOME = Path.of(System.getProperty("deadheat.home", "")).toAbsolutePath();
  public static final Path DEADHEAT = HOME.resolve("bin/deadheat");
  public static final Path CC = HOME.resolve("bin/deadheat-cc");
  public static final Path CXX = HOME.resolve("bin/deadheat-c++");

  /** How a command ended. A signal gives the status 128 plus its number. */
  public record Result(List<String> command, int status, String out, String err) {
    /** Fails the test, showing all output, unless the command ended with this status. */
    public Result expect(int expected) {
      assertThat(status).as("status of %s%n%s%s", command, out, err).isEqualTo(expected);
      return this;
    }
  }

  private final Path directory;
  private final Map<String, String> environment;
  private final byte[] input;
  private final Duration timeout;
  private final boolean isWarm;

  private Shell(
      Path directory,
      Map<String, String> environment,
      byte[] input,
      Duration timeout,
      boolean isWarm) {
    this.directory = directory;
    this.environment = environment;
    this.input = input;
    this.timeout = timeout;
    this.isWarm = isWarm;
  }

  /** A shell with this process's environment, empty input and two minutes for each command. */
  public static Shell in(Path directory) {
    return new Shell(directory, System.getenv(), new byte[0], Duration.ofMinutes(2), false);
  }

  public Path directory() {
    return directory;
  }

  public Shell env(String name, String value) {
    Map<String, String> changed = new HashMap<>(environment);
    changed.put(name, value);
    return new Shell(directory, changed, input, timeout, isWarm);
  }

  public Shell unset(String name) {
    Map<String, String> changed = new HashMap<>(environment);
    changed.remove(name);
    return new Shell(directory, changed, input, timeout, isWarm);
  }

  public Shell stdin(String text) {
    return stdin(text.getBytes(UTF_8));
  }

  public Shell stdin(byte[] bytes) {
    return new Shell(directory, environment, bytes.clone(), timeout, isWarm);
  }

  public Shell timeout(Duration limit) {
    return new Shell(directory, environment, input, limit, isWarm);
  }

  /**
   * Runs bin/deadheat's commands in this JVM, which spares each about a second of loading and
   * compiling. It prints the paths that it is given as absolute ones. Not for tests of that, of the
   * launcher, of signals or of terminals. A changed environment, ptrace and gdb still get a process
   * of their own.
   */
  public Shell warm() {
    return new Shell(directory, environment, input, timeout, true);
  }

  /** Writes a file, and the folders above it, below this shell's directory. */
  public Path write(String name, String text) {
    try {
      Path file = directory.resolve(name);
      Files.createDirectories(file.getParent());
      return Files.writeString(file, text);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Runs a command. Each word is a string, a path or a number, or a list or an array of those. */
  public Result run(Object... words) {
    List<String> command = new ArrayList<>();
    flatten(words, command);
    boolean staysHere =
        isWarm
            && command.getFirst().equals(DEADHEAT.toString())
            && Collections.disjoint(command, List.of("--native", "--gdb", "--core"))
            && environment.equals(System.getenv());
    return staysHere ? InThisJvm.run(directory, command, input, timeout) : runApart(command);
  }

  private Result runApart(List<String> command) {
    try {
      // Files and not pipes: a child that the command leaves behind cannot make us wait.
      Path streams = Files.createTempDirectory("deadheat-shell");
      Path in = Files.write(streams.resolve("in"), input);
      Path out = Files.createFile(streams.resolve("out"));
      Path err = Files.createFile(streams.resolve("err"));
      try {
        return run(command, in, out, err);
      } finally {
        for (Path path : List.of(in, out, err, streams)) {
          Files.delete(path);
        }
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new AssertionError("interrupted while running " + command, e);
    }
  }

  private Result run(List<String> command, Path in, Path out, Path err)
      throws IOException, InterruptedException {
    ProcessBuilder builder =
        new ProcessBuilder(command)
            .directory(directory.toFile())
            .redirectInput(in.toFile())
            .redirectOutput(out.toFile())
            .redirectError(err.toFile());
    builder.environment().clear();
    builder.environment().putAll(environment);
    Process process = builder.start();
    try {
      if (!process.waitFor(timeout)) {
        throw new AssertionError(
            "%s did not end within %s%n%s%s".formatted(command, timeout, text(out), text(err)));
      }
      return new Result(command, process.exitValue(), text(out), text(err));
    } finally {
      if (process.isAlive()) {
        process.descendants().forEach(ProcessHandle::destroyForcibly);
        process.destroyForcibly();
      }
    }
  }

  private static void flatten(Object word, List<String> into) {
    switch (word) {
      case Object[] array -> flatten(List.of(array), into);
      case List<?> list -> list.forEach(element -> flatten(element, into));
      default -> into.add(word.toString());
    }
  }

  /** Unlike {@link Files#readString}, this accepts bytes that are not UTF-8. */
  private static String text(Path file) throws IOException {
    return UTF_8.decode(ByteBuffer.wrap(Files.readAllBytes(file))).toString();
  }
}

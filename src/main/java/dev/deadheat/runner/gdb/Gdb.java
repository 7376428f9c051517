package dev.deadheat.runner.gdb;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.deadheat.model.BadInputException;
import dev.deadheat.os.Environment;
import dev.deadheat.os.Subprocess;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;

/**
 * Starts gdb on a process. DEADHEAT_GDB may name another gdb and its options, in shell words.
 *
 * <p>gdb ends with the thread that started it, so that nothing stays traced if Deadheat is killed.
 */
public final class Gdb {
  public static final String ATTACH_REMEDY =
      "Allow ptrace: set kernel.yama.ptrace_scope to 0 or 1, or give the container CAP_SYS_PTRACE.";

  private static final String VARIABLE = "DEADHEAT_GDB";

  private final String command;

  private Gdb(String command) {
    this.command = command;
  }

  /** A gdb that has the terminal, and takes Ctrl-C for itself. */
  static final class Session implements AutoCloseable {
    private final Process process;
    private final IgnoredInterrupt interrupt = new IgnoredInterrupt();

    private Session(Process process) {
      this.process = process;
    }

    boolean isOpen() {
      return process.isAlive();
    }

    /** Returns when the user has left gdb, or Deadheat is stopped. */
    void await(BooleanSupplier isStopped) {
      while (!isStopped.getAsBoolean()
          && !Thread.currentThread().isInterrupted()
          && !Subprocess.endsWithin(process, Duration.ofMillis(50))) {}
    }

    @Override
    public void close() {
      process.destroy();
      process.onExit().completeOnTimeout(process, 5, TimeUnit.SECONDS).join();
      process.destroyForcibly().onExit().join();
      interrupt.close();
    }
  }

  /**
   * Finds gdb.
   *
   * @throws BadInputException if it does not start
   */
  public static Gdb find() {
    String named = System.getenv().getOrDefault(VARIABLE, "");
    Gdb gdb = new Gdb(named.isBlank() ? "gdb" : named);
    Process trial = start(gdb.builder("--version", "sh").redirectErrorStream(true));
    String output = outputOf(trial);
    if (trial.exitValue() != 0) {
      throw new BadInputException(
          "cannot start %s. Install gdb (apt-get install gdb), or set %s to its command.\n%s"
              .formatted(gdb.command, VARIABLE, output)
              .strip());
    }
    return gdb;
  }

  /** Runs the commands, and leaves the rest to the user. The script goes in scratch. */
  Session open(List<String> commands, Path scratch) {
    return new Session(start(builder("-q -x \"$0\"", script(commands, scratch)).inheritIO()));
  }

  /**
   * Refuses a place that a core file cannot be saved in.
   *
   * @throws BadInputException if it is one
   */
  public static void checkCorePlace(Path file) {
    Path folder = file.toAbsolutePath().getParent();
    if (folder == null
        || !Files.isDirectory(folder)
        || !Files.isWritable(folder)
        || (Files.exists(file) && !Files.isRegularFile(file))) {
      throw new BadInputException(
          "cannot write the core file " + file + ". Name a file in a writable folder.");
    }
  }

  /** Runs the commands, saves a core file and detaches. An old file stays until then. */
  void saveCore(List<String> commands, Path file, Path scratch) {
    // Versions of gdb differ in how a name must be quoted, so they get one that needs none.
    String name = ".deadheat-core-" + UUID.randomUUID();
    Path partial = file.toAbsolutePath().resolveSibling(name);
    List<String> all = new ArrayList<>(commands);
    all.add("generate-core-file " + name);
    String output =
        outputOf(
            start(
                builder("-batch -nx -x \"$0\"", script(all, scratch))
                    .directory(requireNonNull(partial.getParent()).toFile())
                    .redirectErrorStream(true)));
    try {
      if (!output.contains("Saved corefile") || output.contains("Failed to write corefile")) {
        Files.deleteIfExists(partial);
        throw new BadInputException(
            "gdb could not save the core file. %s\n%s"
                .formatted(
                    output.contains("ptrace: ") ? ATTACH_REMEDY : "See that the disk has room.",
                    output));
      }
      Files.setPosixFilePermissions(partial, PosixFilePermissions.fromString("rw-------"));
      Files.move(partial, file, StandardCopyOption.ATOMIC_MOVE);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static String script(List<String> lines, Path scratch) {
    try {
      return Files.write(scratch.resolve("gdb-script"), lines).toString();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** The options may use {@code $0}. They go first, so that the user's commands find the stop. */
  private ProcessBuilder builder(String options, String zero) {
    String line = "set -- %s; gdb=$1; shift; exec \"$gdb\" %s \"$@\"".formatted(command, options);
    return Environment.asUser(
        List.of("setpriv", "--pdeathsig", "TERM", "/bin/sh", "-c", line, zero));
  }

  private static Process start(ProcessBuilder builder) {
    try {
      return builder.start();
    } catch (IOException e) {
      throw new BadInputException("cannot start gdb through setpriv. Install util-linux.", e);
    }
  }

  private static String outputOf(Process process) {
    try (InputStream output = process.getInputStream()) {
      process.getOutputStream().close();
      String text = new String(output.readAllBytes(), UTF_8).strip();
      process.onExit().join();
      return text;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}

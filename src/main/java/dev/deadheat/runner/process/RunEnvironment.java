package dev.deadheat.runner.process;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.deadheat.model.BadInputException;
import dev.deadheat.model.launch.Launch;
import dev.deadheat.model.launch.PassRule;
import dev.deadheat.model.launch.VariableChange;
import dev.deadheat.model.run.Input;
import dev.deadheat.model.run.Outcome;
import dev.deadheat.model.run.Signals;
import dev.deadheat.os.CleanupWatchdog;
import dev.deadheat.os.Environment;
import dev.deadheat.os.Scratch;
import dev.deadheat.os.Subprocess;
import dev.deadheat.runner.output.FailedTests;
import java.io.File;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/** The files and the environment of the program, its --reset command and its client. */
public final class RunEnvironment implements AutoCloseable {
  /** The command waits until the watchdog knows of it, so that it cannot outlive Deadheat. */
  private static final String ON_CUE = "read -r cue && exec /bin/sh -c \"$1\" </dev/null";

  final Capture out;
  final Capture err;

  /** With the input's path in place of {@code @@}. */
  final Launch launch;

  private final Scratch files = Scratch.onDisk();
  private final TemporaryFolder temporary = new TemporaryFolder(files.path());

  private final @Nullable InputFile inputFile;
  private final List<VariableChange> plugin;
  private @Nullable PassCheck judge;

  /** The program's output is copied to the two streams. */
  public RunEnvironment(Launch launch, OutputStream echoOut, OutputStream echoErr) {
    try {
      out = new Capture(scratch().resolve("stdout"), echoOut);
      err = new Capture(scratch().resolve("stderr"), echoErr);
      inputFile = launch.isFuzzed() ? new InputFile(scratch(), launch) : null;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    this.launch = inputFile == null ? launch : inputFile.placedIn(launch);
    plugin = PytestPlugin.serves(launch) ? PytestPlugin.install(scratch()) : List.of();
  }

  Path scratch() {
    return files.path();
  }

  /**
   * Clears what the last run left. Gives the complaint of the --reset command, if it failed by
   * itself. A fuzzed program that is given no input gets the last one again.
   */
  public Optional<String> prepare(@Nullable Input input, BooleanSupplier mustStop)
      throws IOException {
    temporary.renew(launch.client() != null);
    out.clear();
    err.clear();
    String reset = launch.reset();
    Optional<String> complaint = reset == null ? Optional.empty() : reset(reset, mustStop);
    if (inputFile != null) {
      inputFile.write(input);
    }
    return complaint;
  }

  private Optional<String> reset(String command, BooleanSupplier mustStop) throws IOException {
    Path log = files.path().resolve("reset");
    Process process =
        Environment.forRun(
                List.of("/bin/sh", "-c", ON_CUE, "sh", command), launch, temporary.path())
            .redirectOutput(log.toFile())
            .redirectErrorStream(true)
            .start();
    try (var _ = CleanupWatchdog.ends(process)) {
      try (OutputStream cue = process.getOutputStream()) {
        cue.write('\n');
      } catch (IOException _) {
        // A signal has ended it, which its status shows.
      }
      Subprocess.end(process, Duration.ofMinutes(5), mustStop);
    }
    return process.exitValue() == 0 || mustStop.getAsBoolean()
        ? Optional.empty()
        : Optional.of(
            "the --reset command ended with status %d. Mend it; if that is harmless, add '|| true'.\n%s"
                .formatted(
                    process.exitValue(), new String(Files.readAllBytes(log), UTF_8).strip()));
  }

  /** How to start the program, with these further variables. */
  public ProcessBuilder program(Map<String, String> variables) {
    ProcessBuilder builder = builder(launch.command(), launch.input(), variables);
    plugin.forEach(change -> change.applyTo(builder.environment()));
    return builder;
  }

  /** How to start the --client command, if there is one. Its output joins the program's. */
  public Optional<ProcessBuilder> client(Map<String, String> variables) {
    return Optional.ofNullable(launch.client())
        .map(command -> builder(List.of("/bin/sh", "-c", command), null, variables));
  }

  private ProcessBuilder builder(
      List<String> command, @Nullable Path input, Map<String, String> variables) {
    ProcessBuilder builder =
        Environment.forRun(command, launch, temporary.path())
            .redirectInput(input == null ? new File("/dev/null") : input.toFile())
            .redirectOutput(out.redirect())
            .redirectError(err.redirect());
    variables.forEach(
        (name, value) ->
            builder
                .environment()
                .merge(
                    name,
                    value,
                    (old, first) -> name.equals("LD_PRELOAD") ? first + ":" + old : first));
    return builder;
  }

  Process start(Map<String, String> variables) {
    try {
      return program(variables).start();
    } catch (IOException e) {
      throw new BadInputException(
          "cannot start %s. If it is a script, check its #! line, and that its lines do not end in CRLF."
              .formatted(launch.command().getFirst()),
          e);
    }
  }

  /** With no probe there is no account of the run but its end and its output. */
  Outcome runUntouched(Duration limit, BooleanSupplier isStopped) throws IOException {
    long start = System.nanoTime();
    Process process = start(Map.of());
    boolean isStuck;
    try (var _ = CleanupWatchdog.ends(process)) {
      while (!Subprocess.endsWithin(process, Duration.ofMillis(20))
          && !isStopped.getAsBoolean()
          && System.nanoTime() - start < limit.toNanos()) {
        catchUp();
      }
      isStuck = process.isAlive() && StallDetector.isOf(process) && StallDetector.isOf(process);
    }
    Outcome.Ending ending =
        isStopped.getAsBoolean()
            ? Outcome.Ending.ABANDONED
            : isStuck
                ? Outcome.Ending.STUCK
                : process.isAlive() ? Outcome.Ending.TIMED_OUT : Outcome.Ending.EXITED;
    Subprocess.kill(process);
    Duration elapsed = Duration.ofNanos(System.nanoTime() - start);
    Outcome.Tally tally =
        new Outcome.Tally(
            1, 0, 0, 0, Duration.ZERO, 0, 0, 0, false, elapsed, 0, Duration.ZERO, Duration.ZERO, 0);
    int status = process.exitValue();
    return new Outcome(
        ending,
        Signals.ofStatus(status).isPresent() ? status : judged(status),
        null,
        List.of(),
        List.of(),
        tally,
        status == 0 ? output() : outputOfFailure());
  }

  public void catchUp() throws IOException {
    out.catchUp();
    err.catchUp();
  }

  public Outcome.Output output() throws IOException {
    catchUp();
    return new Outcome.Output(out.digest(), out.head(), err.tail());
  }

  /** With the failed case, if the program tells of one. */
  Outcome.Output outputOfFailure() throws IOException {
    catchUp();
    return new Outcome.Output(
        out.digest(), out.head(), out.tail(), err.tail(), FailedTests.in(out.text(), err.text()));
  }

  /** An exit status, made 0 exactly if the launch's test has passed or was skipped. */
  public int judged(int status) throws IOException {
    PassRule rule = launch.test().passRule();
    if (rule.equals(PassRule.PLAIN)) {
      return status;
    }
    if (judge == null) {
      judge = new PassCheck(rule);
    }
    return judge.status(status, out.text() + err.text());
  }

  @Override
  public void close() {
    try (files;
        temporary;
        inputFile;
        out) {
      err.close();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}

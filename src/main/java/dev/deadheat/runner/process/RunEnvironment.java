package dev.deadheat.runner.process;

import dev.deadheat.model.BadInputException;
import dev.deadheat.model.launch.Launch;
import dev.deadheat.model.run.Outcome;
import dev.deadheat.model.run.RunOptions;
import dev.deadheat.os.Environment;
import java.io.File;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/** The files and the environment that a hunt gives a run, for a target that starts it by itself. */
public final class RunEnvironment implements AutoCloseable {
  private final Launch launch;
  private final Map<String, String> variables;
  private final Starter starter;
  private final @Nullable InputFile inputFile;

  /** The program's output is copied to the two streams. */
  public RunEnvironment(
      Launch launch, Map<String, String> variables, OutputStream echoOut, OutputStream echoErr) {
    this.launch = launch;
    this.variables = variables;
    try {
      starter = new Starter(echoOut, echoErr);
      inputFile = launch.isFuzzed() ? new InputFile(starter.scratch(), launch) : null;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Clears what the last run left, and says how to start the next. */
  public ProcessBuilder prepare(RunOptions runOptions, BooleanSupplier mustStop)
      throws IOException {
    Optional<String> complaint = starter.prepare(launch, mustStop);
    if (complaint.isPresent()) {
      throw new BadInputException(complaint.get());
    }
    if (inputFile != null) {
      inputFile.write(runOptions.input());
    }
    return builder(asStarted().command(), asStarted().input());
  }

  /** How to start the --client command, if there is one. Its output joins the program's. */
  public Optional<ProcessBuilder> client() {
    return Optional.ofNullable(asStarted().client())
        .map(command -> builder(List.of("/bin/sh", "-c", command), null));
  }

  private ProcessBuilder builder(List<String> command, @Nullable Path input) {
    ProcessBuilder builder =
        Environment.forRun(command, launch, starter.temporaryFolder())
            .redirectInput(input == null ? new File("/dev/null") : input.toFile())
            .redirectOutput(starter.out.redirect())
            .redirectError(starter.err.redirect());
    builder.environment().putAll(variables);
    return builder;
  }

  private Launch asStarted() {
    return inputFile == null ? launch : inputFile.placedIn(launch);
  }

  public Path scratch() {
    return starter.scratch();
  }

  public void catchUp() throws IOException {
    starter.catchUp();
  }

  /** An exit status, as the launch's test is judged. */
  public int judged(int status) throws IOException {
    return starter.judged(launch, status);
  }

  public Outcome.Output output() throws IOException {
    return starter.output();
  }

  @Override
  public void close() {
    try (starter) {
      if (inputFile != null) {
        inputFile.close();
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}

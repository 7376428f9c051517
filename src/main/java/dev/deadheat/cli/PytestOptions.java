package dev.deadheat.cli;

import dev.deadheat.runner.process.Program;
import dev.deadheat.suite.runners.Pytest;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** How pytest chooses tests. */
final class PytestOptions {
  @Option(
      names = "-k",
      paramLabel = "EXPRESSION",
      description = "pytest: only the tests whose names match.")
  @Nullable String keywords;

  @Option(
      names = "-m",
      paramLabel = "EXPRESSION",
      description = "pytest: only the tests with these marks.")
  @Nullable String marks;

  @Option(
      names = "--python",
      paramLabel = "PROGRAM",
      description =
          "pytest: the interpreter (default: that of the active environment, or of the project's"
              + " .venv).")
  @Nullable String python;

  Pytest runner(List<String> words, Path folder) {
    List<String> filters = new ArrayList<>();
    Stream.ofNullable(keywords).forEach(expression -> filters.addAll(List.of("-k", expression)));
    Stream.ofNullable(marks).forEach(expression -> filters.addAll(List.of("-m", expression)));
    filters.addAll(words);
    return new Pytest(
        python == null ? null : Program.locate(python, folder.toAbsolutePath()).toString(),
        filters);
  }
}

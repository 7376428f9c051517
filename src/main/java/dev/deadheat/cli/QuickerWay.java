package dev.deadheat.cli;

import dev.deadheat.model.launch.BuildTools;
import dev.deadheat.model.launch.Launch;
import dev.deadheat.model.run.LoadedModule;
import java.util.List;
import java.util.Optional;

/** Points from a hunt of a test runner to a hunt of its tests. */
final class QuickerWay {
  private static final List<String> FOLDER_OPTIONS = List.of("--test-dir", "--directory", "-C");

  private QuickerWay() {}

  static Optional<String> of(Launch launch) {
    if (launch.guest() != null || !BuildTools.isTestRunner(launch)) {
      return Optional.empty();
    }
    List<String> command = launch.command();
    String tool = LoadedModule.fileName(command.getFirst());
    // For ctest, -C is a configuration.
    String folder =
        FOLDER_OPTIONS.stream()
            .filter(option -> !(tool.equals("ctest") && option.equals("-C")))
            .mapToInt(command::indexOf)
            .filter(index -> index > 0 && index + 1 < command.size())
            .mapToObj(index -> command.get(index + 1))
            .findFirst()
            .orElse(".");
    boolean isKnown =
        new TestCommand()
            .runners().values().stream()
                .anyMatch(runner -> runner.isOf(launch.directory().resolve(folder)));
    return Optional.of(
        "each run starts %s again. It is quicker to %s."
            .formatted(
                tool, isKnown ? "use deadheat test " + folder : "hunt a test's own command"));
  }
}

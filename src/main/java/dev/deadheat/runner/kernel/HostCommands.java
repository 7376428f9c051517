package dev.deadheat.runner.kernel;

import dev.deadheat.os.Subprocess;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** Finds and runs the host's tools that prepare a guest. */
final class HostCommands {
  private static final Duration LONGEST_COMMAND = Duration.ofMinutes(2);

  private HostCommands() {}

  /** The user's PATH, and root's, which has mkfs and mount's helpers. It serves the guest too. */
  static String searchPath() {
    return System.getenv().getOrDefault("PATH", "/usr/bin:/bin") + ":/usr/sbin:/sbin";
  }

  static Optional<Path> find(String name) {
    if (!name.matches("[\\w.+-]+")) {
      return Optional.empty();
    }
    return Stream.of(searchPath().split(":", -1))
        .map(folder -> Path.of(folder, name).toAbsolutePath())
        .filter(file -> Files.isRegularFile(file) && Files.isExecutable(file))
        .findFirst();
  }

  static Subprocess run(String program, List<String> arguments) {
    List<String> command = Stream.concat(Stream.of(program), arguments.stream()).toList();
    return Subprocess.run(
        command, Path.of("").toAbsolutePath(), List.of(), LONGEST_COMMAND, () -> false);
  }
}

package dev.deadheat.suite.cases;

import dev.deadheat.model.Supervisor;
import dev.deadheat.model.launch.Launch;
import dev.deadheat.os.Subprocess;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;

/** Runs a test's program to have it list its cases. */
record Lister(Supervisor supervisor) {
  private static final Duration LIMIT = Duration.ofSeconds(30);

  /** With these further arguments. */
  Subprocess run(Launch launch, String... words) {
    List<String> command = Stream.concat(launch.command().stream(), Stream.of(words)).toList();
    return Subprocess.run(
        command, launch.directory(), launch.test().environment(), LIMIT, supervisor::mustStop);
  }
}

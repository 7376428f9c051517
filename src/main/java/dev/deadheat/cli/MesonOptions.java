package dev.deadheat.cli;

import dev.deadheat.suite.runners.Meson;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** How meson test chooses tests. */
final class MesonOptions {
  @Option(
      names = "--suite",
      paramLabel = "SUITE",
      description = "Meson: only the tests of this suite.")
  List<String> suites = new ArrayList<>();

  @Option(
      names = "--no-suite",
      paramLabel = "SUITE",
      description = "Meson: not the tests of this suite.")
  List<String> excludedSuites = new ArrayList<>();

  @Option(names = "--setup", paramLabel = "SETUP", description = "Meson: the test setup to use.")
  @Nullable String setup;

  Meson runner(List<String> words) {
    List<String> filters = new ArrayList<>();
    suites.forEach(suite -> filters.add("--suite=" + suite));
    excludedSuites.forEach(suite -> filters.add("--no-suite=" + suite));
    Stream.ofNullable(setup).forEach(name -> filters.add("--setup=" + name));
    filters.addAll(words);
    return new Meson(filters);
  }
}

package dev.deadheat.cli;

import dev.deadheat.suite.runners.Ctest;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** How CTest chooses tests. */
final class CtestOptions {
  @Option(
      names = {"-C", "--build-config"},
      paramLabel = "CONFIG",
      description = "Of a multi-configuration build (default: the one with the most tests built).")
  @Nullable String configuration;

  @Option(
      names = {"-R", "--tests-regex"},
      paramLabel = "REGEX",
      description = "Only the tests whose names match.")
  List<String> names = new ArrayList<>();

  @Option(
      names = {"-E", "--exclude-regex"},
      paramLabel = "REGEX",
      description = "Not the tests whose names match.")
  List<String> excludedNames = new ArrayList<>();

  @Option(
      names = {"-L", "--label-regex"},
      paramLabel = "REGEX",
      description = "Only the tests with a label that matches.")
  List<String> labels = new ArrayList<>();

  @Option(
      names = {"-LE", "--label-exclude"},
      paramLabel = "REGEX",
      description = "Not the tests with a label that matches.")
  List<String> excludedLabels = new ArrayList<>();

  @Option(
      names = {"-I", "--tests-information"},
      paramLabel = "START,END,STRIDE",
      description = "Only the tests with these numbers.")
  List<String> numbers = new ArrayList<>();

  /** {@code words} go to ctest as they are. */
  Ctest runner(List<String> words) {
    List<String> filters = new ArrayList<>();
    Map.of("-R", names, "-E", excludedNames, "-L", labels, "-LE", excludedLabels, "-I", numbers)
        .forEach(
            (option, values) -> values.forEach(value -> filters.addAll(List.of(option, value))));
    filters.addAll(words);
    return new Ctest(configuration, filters);
  }
}

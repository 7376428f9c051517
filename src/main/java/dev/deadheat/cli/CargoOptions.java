package dev.deadheat.cli;

import dev.deadheat.suite.runners.Cargo;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import picocli.CommandLine.Option;

/** How cargo test chooses tests. */
final class CargoOptions {
  /** Options of cargo test that the next word belongs to. */
  private static final Set<String> WITH_VALUE =
      Set.of(
          "--bin",
          "--example",
          "--bench",
          "--exclude",
          "--profile",
          "--target-dir",
          "--config",
          "--test",
          "--features",
          "--package",
          "-p",
          "-F");

  /** Options of the test programs themselves. */
  private static final Set<String> OF_LIBTEST = Set.of("--include-ignored", "--ignored", "--exact");

  @Option(
      names = {"-p", "--package"},
      paramLabel = "NAME",
      description = "Cargo: the package to test.")
  List<String> packages = new ArrayList<>();

  @Option(names = "--test", paramLabel = "NAME", description = "Cargo: only this integration test.")
  List<String> targets = new ArrayList<>();

  @Option(
      names = {"-F", "--features"},
      paramLabel = "LIST",
      description = "Cargo: features to build with.")
  List<String> features = new ArrayList<>();

  @Option(
      names = "--skip",
      paramLabel = "TEXT",
      description = "Cargo: not the tests whose names hold this.")
  List<String> skipped = new ArrayList<>();

  @Option(names = "--workspace", description = "Cargo: every package of the workspace.")
  boolean isWorkspace;

  @Option(names = "--lib", description = "Cargo: only the library's tests.")
  boolean isLibrary;

  @Option(names = "--release", description = "Cargo: build with the release profile.")
  boolean isRelease;

  @Option(names = "--all-features", description = "Cargo: build with every feature.")
  boolean hasAllFeatures;

  @Option(names = "--exact", description = "Cargo: a name must match whole.")
  boolean isExact;

  @Option(names = "--ignored", description = "Cargo: only the ignored tests.")
  boolean runsIgnored;

  @Option(names = "--doc", hidden = true)
  boolean isDocumentation;

  Cargo runner(List<String> words) {
    List<String> all = new ArrayList<>();
    packages.forEach(name -> all.add("--package=" + name));
    targets.forEach(name -> all.add("--test=" + name));
    features.forEach(list -> all.add("--features=" + list));
    skipped.forEach(text -> all.add("--skip=" + text));
    Map.of(
            "--workspace",
            isWorkspace,
            "--lib",
            isLibrary,
            "--release",
            isRelease,
            "--all-features",
            hasAllFeatures,
            "--exact",
            isExact,
            "--ignored",
            runsIgnored,
            "--doc",
            isDocumentation)
        .entrySet()
        .stream()
        .filter(Map.Entry::getValue)
        .map(Map.Entry::getKey)
        .sorted()
        .forEach(all::add);
    all.addAll(words);
    List<String> options = new ArrayList<>();
    List<String> filters = new ArrayList<>();
    String last = "";
    for (String word : all) {
      boolean isOfCargo =
          WITH_VALUE.contains(last)
              || (word.startsWith("-") && !OF_LIBTEST.contains(word) && !word.startsWith("--skip"));
      (isOfCargo ? options : filters).add(word);
      last = word;
    }
    return new Cargo(options, filters);
  }
}

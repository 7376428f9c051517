package dev.deadheat.cli;

import static java.util.Objects.requireNonNull;

import dev.deadheat.model.BadInputException;
import dev.deadheat.suite.runners.TestRunner;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Model.OptionSpec;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

@Command(
    name = "test",
    description = "Hunts the tests of a CMake, Meson, Cargo or pytest project, within one budget.")
final class TestCommand extends SuiteCommand {
  @Spec @Nullable CommandSpec spec;

  @Parameters(
      index = "0",
      arity = "0..1",
      defaultValue = ".",
      paramLabel = "DIR",
      description =
          "A build folder of CMake or Meson, a Cargo package or workspace, or a pytest project"
              + " (default: this folder).")
  Path project = Path.of("");

  @Parameters(
      index = "1..*",
      paramLabel = "WORD",
      description = "For the runner: names or paths of tests and, after --, its other options.")
  List<String> words = new ArrayList<>();

  @Mixin(name = "CTest")
  CtestOptions ctest = new CtestOptions();

  @Mixin(name = "Meson")
  MesonOptions meson = new MesonOptions();

  @Mixin(name = "Cargo")
  CargoOptions cargo = new CargoOptions();

  @Mixin(name = "pytest")
  PytestOptions pytest = new PytestOptions();

  /** By the name of their options' mixin. Where several fit a folder, the first serves. */
  Map<String, TestRunner> runners() {
    Map<String, TestRunner> runners = new LinkedHashMap<>();
    runners.put("CTest", ctest.runner(words));
    runners.put("Meson", meson.runner(words));
    runners.put("Cargo", cargo.runner(words));
    runners.put("pytest", pytest.runner(words, main.folder));
    return runners;
  }

  @Override
  public Integer call() {
    if (!Files.isDirectory(project)) {
      throw new BadInputException(
          project
              + " is not a folder. Name a project's folder, or use deadheat hunt for one program.");
    }
    Map<String, TestRunner> runners = runners();
    // A project may be of two kinds, as with Rust inside Python. An option then says which is
    // meant.
    List<String> kinds =
        runners.keySet().stream()
            .filter(kind -> requireNonNull(runners.get(kind)).isOf(project))
            .toList();
    if (kinds.isEmpty()) {
      throw new BadInputException(whyUnknown());
    }
    String kind =
        kinds.stream()
            .filter(each -> optionOf(each).isPresent())
            .findFirst()
            .orElse(kinds.getFirst());
    for (String other : runners.keySet()) {
      Optional<String> option = optionOf(other).filter(_ -> !other.equals(kind));
      if (option.isPresent()) {
        throw new BadInputException(
            "%s chooses tests of %s, and those of %s are run by %s. See deadheat test --help."
                .formatted(option.get(), other, project, kind));
      }
    }
    if (kind.equals("CTest") && !words.isEmpty() && !words.getFirst().startsWith("-")) {
      throw new BadInputException(
          "CTest takes no names of tests. Use -R " + words.getFirst() + ".");
    }
    return hunt(requireNonNull(runners.get(kind)), project);
  }

  /** One that the user has given. */
  private Optional<String> optionOf(String kind) {
    CommandSpec command = requireNonNull(spec);
    return requireNonNull(command.mixins().get(kind)).options().stream()
        .map(OptionSpec::shortestName)
        .filter(command.commandLine().getParseResult()::hasMatchedOption)
        .findFirst();
  }

  private String whyUnknown() {
    if (Files.exists(project.resolve("CMakeLists.txt"))) {
      return project + " has CMake's sources. Build them with cmake -B DIR, and name that folder.";
    }
    if (Files.exists(project.resolve("meson.build"))) {
      return project + " has Meson's sources. Run meson setup DIR, and name that folder.";
    }
    return project
        + " is no build folder of CMake or Meson, no Cargo package and no pytest project. Name one,"
        + " or hunt a test's own command with deadheat hunt.";
  }
}

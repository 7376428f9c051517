package dev.deadheat.suite.runners;

import dev.deadheat.model.Supervisor;
import dev.deadheat.model.launch.Launch;
import dev.deadheat.model.launch.TestSetting;
import dev.deadheat.suite.TestList;
import dev.deadheat.suite.cases.PytestCases;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The tests of a Python project.
 *
 * @param python null for that of the active environment, or else of the project's own
 * @param filters pytest's own options and paths
 */
public record Pytest(@Nullable String python, List<String> filters) implements TestRunner {
  private static final Pattern SIGN =
      Pattern.compile(
          "pyproject\\.toml|setup\\.(py|cfg)|\\.?pytest\\.(ini|toml)|tox\\.ini|conftest\\.py|test_.*\\.py|.*_test\\.py");

  @Override
  public boolean isOf(Path folder) {
    return Stream.of("", "tests", "test").map(folder::resolve).anyMatch(Pytest::hasSign);
  }

  private static boolean hasSign(Path folder) {
    if (!Files.isDirectory(folder)) {
      return false;
    }
    try (Stream<Path> files = Files.list(folder)) {
      return files.map(file -> file.getFileName().toString()).anyMatch(SIGN.asMatchPredicate());
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  @Override
  public List<String> command(Path folder) {
    return List.of(
        interpreter(folder), "-m", "pytest", folder.toAbsolutePath().normalize().toString());
  }

  private String interpreter(Path folder) {
    if (python != null) {
      return python;
    }
    return Stream.of(".venv", "venv")
        .filter(_ -> System.getenv("VIRTUAL_ENV") == null)
        .map(name -> folder.toAbsolutePath().normalize().resolve(name, "bin", "python"))
        .filter(Files::isExecutable)
        .map(Path::toString)
        .findFirst()
        .orElse("python3");
  }

  @Override
  public TestList list(Path folder, List<String> modules, Supervisor supervisor) {
    List<String> command =
        Stream.concat(Stream.of(interpreter(folder), "-m", "pytest"), filters.stream()).toList();
    Launch launch =
        Launch.ofTest(command, folder.toAbsolutePath().normalize(), modules, TestSetting.NONE);
    return PytestCases.list(launch, supervisor).direct().tests();
  }
}

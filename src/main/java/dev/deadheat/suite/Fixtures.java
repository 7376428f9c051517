package dev.deadheat.suite;

import dev.deadheat.model.BadInputException;
import dev.deadheat.model.launch.TestSetting;
import dev.deadheat.os.Subprocess;
import java.time.Duration;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Runs the set-up and clean-up tests that a test needs. Tests with the same ones share one run. */
public final class Fixtures implements AutoCloseable {
  private static final Duration LIMIT = Duration.ofMinutes(10);

  private TestSetting current = TestSetting.NONE;
  private @Nullable BadInputException failure;

  /**
   * Leaves the test's fixtures standing, and no others.
   *
   * @throws BadInputException if one of them cannot be set up
   */
  public void provide(TestSetting test) {
    if (!test.setUp().equals(current.setUp()) || !test.cleanUp().equals(current.cleanUp())) {
      close();
      current = test;
      failure =
          test.setUp().stream()
              .flatMap(fixture -> run(fixture).stream())
              .findFirst()
              .map(BadInputException::new)
              .orElse(null);
    }
    if (failure != null) {
      throw failure;
    }
  }

  private static Optional<String> run(TestSetting.Fixture fixture) {
    Subprocess subprocess =
        fixture.command().isEmpty()
            ? new Subprocess(Subprocess.NOT_STARTED, "", "Its program is not built.")
            : Subprocess.run(fixture.command(), fixture.directory(), fixture.environment(), LIMIT);
    return subprocess.status() == 0
        ? Optional.empty()
        : Optional.of(
            "the fixture %s ended with status %d. See that it passes under ctest.\n%s"
                .formatted(fixture.name(), subprocess.status(), subprocess.lastWords())
                .strip());
  }

  /** A clean-up that fails changes no result, so it is not told. */
  @Override
  public void close() {
    current.cleanUp().forEach(Fixtures::run);
    current = TestSetting.NONE;
    failure = null;
  }
}

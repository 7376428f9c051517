package dev.deadheat.suite;

import dev.deadheat.model.BadInputException;
import dev.deadheat.model.Deadline;
import dev.deadheat.model.Supervisor;
import dev.deadheat.model.launch.TestSetting;
import dev.deadheat.model.run.Signals;
import dev.deadheat.os.Subprocess;
import dev.deadheat.runner.process.PassCheck;
import java.time.Duration;
import java.util.Optional;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/** Runs the set-up and clean-up tests that a test needs. Tests with the same ones share one run. */
public final class Fixtures implements AutoCloseable {
  private static final Duration LIMIT = Duration.ofMinutes(10);

  /** What all clean-ups together still get once the command must stop. */
  private static final Duration GRACE = Duration.ofSeconds(1);

  private final Supervisor supervisor;
  private TestSetting current = TestSetting.NONE;
  private @Nullable BadInputException failure;
  private @Nullable Deadline grace;

  public Fixtures(Supervisor supervisor) {
    this.supervisor = supervisor;
  }

  /**
   * Leaves the test's fixtures set up, and no others.
   *
   * @throws BadInputException if one of them cannot be set up
   */
  public void provide(TestSetting test) {
    if (!test.setUp().equals(current.setUp()) || !test.cleanUp().equals(current.cleanUp())) {
      close();
      current = test;
      failure =
          test.setUp().stream()
              .flatMap(fixture -> setUp(fixture).stream())
              .findFirst()
              .orElse(null);
    }
    if (failure != null) {
      throw failure;
    }
  }

  private Optional<BadInputException> setUp(TestSetting.Fixture fixture) {
    Subprocess ended = run(fixture, supervisor::mustStop);
    boolean hasExited = Signals.ofStatus(ended.status()).isEmpty() && !fixture.command().isEmpty();
    if (hasExited
        && new PassCheck(fixture.passRule()).status(ended.status(), ended.out() + ended.err())
            == 0) {
      return Optional.empty();
    }
    return Optional.of(
        supervisor.mustStopSoon()
            ? supervisor.stoppedIn("the fixture " + fixture.name())
            : new BadInputException(
                "the fixture %s failed, with status %d. See that it passes under ctest.\n%s"
                    .formatted(fixture.name(), ended.status(), ended.lastWords())
                    .strip()));
  }

  private static Subprocess run(TestSetting.Fixture fixture, BooleanSupplier mustStop) {
    return fixture.command().isEmpty()
        ? new Subprocess(Subprocess.NOT_STARTED, "", "Its program is not built.")
        : Subprocess.run(
            fixture.command(), fixture.directory(), fixture.environment(), LIMIT, mustStop);
  }

  private boolean isGraceOver() {
    if (grace == null && supervisor.mustStop()) {
      grace = Deadline.after(GRACE);
    }
    return grace != null && grace.leftToSearch().isNegative();
  }

  /** A clean-up that fails changes no result, so it is not told. */
  @Override
  public void close() {
    current.cleanUp().forEach(fixture -> run(fixture, this::isGraceOver));
    current = TestSetting.NONE;
    failure = null;
  }
}

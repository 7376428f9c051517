package dev.deadheat.suite.runners;

import dev.deadheat.model.Supervisor;
import dev.deadheat.suite.TestList;
import java.nio.file.Path;
import java.util.List;

/**
 * A project's own tool, with the user's choice of tests. Its calls throw a {@link
 * dev.deadheat.model.BadInputException} if the tool is missing, fails or lists no test.
 */
public interface TestRunner {
  boolean isOf(Path folder);

  /** What the user would run in place of Deadheat. Reports give it as the command. */
  List<String> command(Path folder);

  /** Builds the tests, if the tool does that before it runs them. It is no part of the budget. */
  default void build(Path folder, Supervisor supervisor) {}

  /** {@code modules} are those to patch in each test. */
  TestList list(Path folder, List<String> modules, Supervisor supervisor);
}

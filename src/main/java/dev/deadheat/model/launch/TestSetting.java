package dev.deadheat.model.launch;

import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What a test suite adds to a launch.
 *
 * @param name null outside a suite
 * @param environment changes to the user's, in order
 * @param setUp what runs once before all runs, in order
 * @param cleanUp what runs once after them
 */
public record TestSetting(
    @Nullable String name,
    List<VariableChange> environment,
    PassRule passRule,
    List<Fixture> setUp,
    List<Fixture> cleanUp) {
  public static final TestSetting NONE =
      new TestSetting(null, List.of(), PassRule.PLAIN, List.of(), List.of());

  /** A test that prepares for others, or clears up after them. */
  public record Fixture(
      String name, List<String> command, Path directory, List<VariableChange> environment) {}

  /** The same test under another name, with further changes. */
  public TestSetting narrowed(String other, List<VariableChange> changes) {
    return new TestSetting(
        other,
        Stream.concat(environment.stream(), changes.stream()).toList(),
        passRule,
        setUp,
        cleanUp);
  }
}

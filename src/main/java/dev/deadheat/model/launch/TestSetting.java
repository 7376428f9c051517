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
 * @param selection the command's last words, which choose its case; another program gets them too
 */
public record TestSetting(
    @Nullable String name,
    List<VariableChange> environment,
    PassRule passRule,
    List<Fixture> setUp,
    List<Fixture> cleanUp,
    List<String> selection) {
  public TestSetting(
      @Nullable String name,
      List<VariableChange> environment,
      PassRule passRule,
      List<Fixture> setUp,
      List<Fixture> cleanUp) {
    this(name, environment, passRule, setUp, cleanUp, List.of());
  }

  public static final TestSetting NONE =
      new TestSetting(null, List.of(), PassRule.PLAIN, List.of(), List.of());

  /** A test that prepares for others, or clears up after them. */
  public record Fixture(
      String name,
      List<String> command,
      Path directory,
      List<VariableChange> environment,
      PassRule passRule) {}

  public TestSetting named(String other) {
    return new TestSetting(other, environment, passRule, setUp, cleanUp, selection);
  }

  /** With further changes to its environment. */
  public TestSetting changing(List<VariableChange> changes) {
    List<VariableChange> all = Stream.concat(environment.stream(), changes.stream()).toList();
    return new TestSetting(name, all, passRule, setUp, cleanUp, selection);
  }

  public TestSetting passingBy(PassRule other) {
    return new TestSetting(name, environment, other, setUp, cleanUp, selection);
  }

  TestSetting selecting(List<String> words) {
    return new TestSetting(name, environment, passRule, setUp, cleanUp, words);
  }
}

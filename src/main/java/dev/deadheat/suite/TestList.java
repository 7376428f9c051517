package dev.deadheat.suite;

import dev.deadheat.model.finding.HuntedTest;
import dev.deadheat.model.launch.Launch;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The tests of a suite, in the order in which they may run. Each has a name of its own.
 *
 * @param others those that will not be run
 */
public record TestList(List<Member> members, List<HuntedTest> others) {
  /**
   * One test.
   *
   * @param isAdded whether it is Deadheat's own idea, and no command that the user has given
   * @param whole the name of the test that it is one case of
   * @param runsAlone whether its runner keeps other tests from running beside it
   * @param baseThreads how many threads it has if it starts none itself
   */
  public record Member(
      Launch launch, boolean isAdded, @Nullable String whole, boolean runsAlone, int baseThreads) {
    public static Member given(Launch launch, boolean runsAlone) {
      return new Member(launch, false, null, runsAlone, 1);
    }

    public String name() {
      return String.valueOf(launch.test().name());
    }
  }

  public static TestList of(List<Launch> launches) {
    return new TestList(
        launches.stream().map(test -> Member.given(test, false)).toList(), List.of());
  }

  /** Counts a use of the name, and numbers each after the first. */
  public static String numbered(String name, Map<String, Integer> uses) {
    int use = uses.merge(name, 1, Integer::sum);
    return use == 1 ? name : name + " (" + use + ")";
  }
}

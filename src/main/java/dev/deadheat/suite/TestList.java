package dev.deadheat.suite;

import dev.deadheat.model.HuntedTest;
import dev.deadheat.model.Launch;
import java.util.List;

/**
 * The tests of a suite, in the order in which they may run. Each has a name of its own.
 *
 * @param others those that will not be run
 */
public record TestList(List<Member> members, List<HuntedTest> others) {
  /** {@code isAdded} if it is Deadheat's own idea, and no command that the user has given. */
  public record Member(Launch launch, boolean isAdded) {
    public String name() {
      return String.valueOf(launch.test().name());
    }
  }

  public static TestList of(List<Launch> launches) {
    return new TestList(
        launches.stream().map(launch -> new Member(launch, false)).toList(), List.of());
  }
}

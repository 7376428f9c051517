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
   */
  public record Member(Launch launch, boolean isAdded, @Nullable String whole) {
    static Member given(Launch launch) {
      return new Member(launch, false, null);
    }

    public String name() {
      return String.valueOf(launch.test().name());
    }
  }

  public static TestList of(List<Launch> launches) {
    return new TestList(launches.stream().map(Member::given).toList(), List.of());
  }

  /** Counts a use of the name, and numbers each after the first. */
  static String numbered(String name, Map<String, Integer> uses) {
    int use = uses.merge(name, 1, Integer::sum);
    return use == 1 ? name : name + " (" + use + ")";
  }
}

package dev.deadheat.runner.output;

import static org.assertj.core.api.Assertions.assertThat;

import dev.deadheat.model.finding.TestPlace;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.AlphaChars;
import org.junit.jupiter.api.Test;

class GoogletestOutputTest {
  private static final String PASSED = "[ RUN      ] A.Passes\nno newline[       OK ] A.Passes\n";

  @Property(tries = 100, seed = "1")
  void theFirstFailureIsFoundAmongAnyOutput(
      @ForAll @AlphaChars String chatter, @ForAll boolean isBrief) {
    String output =
        (isBrief ? "" : PASSED + "\033[0;32m[ RUN      ] \033[mIn/B.Fails/0\n")
            + chatter
            + "\n"
            + "/a b/c:d.cc:12: Failure\n"
            + "Expected: 1\n"
            + "/a.cc:13: Failure\n"
            + "second\n"
            + "\033[0;31m[  FAILED  ] \033[mIn/B.Fails/0, where GetParam() = 1\n"
            + "[  FAILED  ] 1 test, listed below:\n";
    assertThat(FailedTests.in(output, ""))
        .isEqualTo(
            new TestPlace(
                null, "In/B.Fails/0", new TestPlace.Expectation("/a b/c:d.cc", 12, "Expected: 1")));
  }

  @Test
  void aRunThatDiesNamesItsCase() {
    assertThat(GoogletestOutput.failureIn(PASSED + "[ RUN      ] A.Dies\n").testCase())
        .isEqualTo("A.Dies");
    assertThat(GoogletestOutput.failureIn(PASSED)).isEqualTo(TestPlace.NONE);
  }

  @Test
  void anExceptionHasNoLine() {
    assertThat(
            GoogletestOutput.failureIn(
                    "unknown file: Failure\nC++ exception\n[  FAILED  ] A.Throws\n")
                .expectation())
        .isEqualTo(new TestPlace.Expectation("unknown file", 0, "C++ exception"));
  }
}

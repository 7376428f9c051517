package dev.deadheat.model.finding;

import org.jspecify.annotations.Nullable;

/**
 * Where in a test suite a finding showed.
 *
 * @param test the name of what was hunted: a CTest test, a googletest case, or both
 * @param testCase the googletest case that failed
 */
public record TestPlace(
    @Nullable String test, @Nullable String testCase, @Nullable Expectation expectation) {
  public static final TestPlace NONE = new TestPlace(null, null, null);

  /** The first that failed, with googletest's message. */
  public record Expectation(String file, int line, String text) {
    /** Such as {@code queue_test.cc:10}. */
    public String position() {
      return new Frame("", file, line).position();
    }
  }

  public TestPlace in(@Nullable String other) {
    return new TestPlace(other, testCase, expectation);
  }

  /** Null for a program that is no test of a suite. */
  public @Nullable String label() {
    if (test == null || testCase == null) {
      return test == null ? testCase : test;
    }
    return test.contains(testCase) ? test : test + ": " + testCase;
  }
}

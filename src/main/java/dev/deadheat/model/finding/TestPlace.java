package dev.deadheat.model.finding;

import org.jspecify.annotations.Nullable;

/**
 * Where in a test suite a finding showed.
 *
 * @param test the name of what was hunted: a runner's test, a framework's case, or both
 * @param testCase the case that failed
 */
public record TestPlace(
    @Nullable String test, @Nullable String testCase, @Nullable Expectation expectation) {
  public static final TestPlace NONE = new TestPlace(null, null, null);

  /** The first that failed, with the framework's message; or a panic of Rust. */
  public record Expectation(String file, int line, String text) {
    /** How the text of a panic begins. */
    public static final String PANIC = "panicked: ";

    public boolean isPanic() {
      return text.startsWith(PANIC);
    }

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
    // Catch2 wraps a long name, which may add a space.
    return test.replace(" ", "").contains(testCase.replace(" ", ""))
        ? test
        : test + ": " + testCase;
  }
}

package dev.deadheat.runner.output;

import dev.deadheat.model.finding.TestPlace;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads doctest's console reporter. */
final class DoctestOutput {
  private static final Pattern FAILURE =
      Pattern.compile("^(?<file>.+):(?<line>\\d{1,9}): (FATAL )?ERROR: ", Pattern.MULTILINE);
  private static final Pattern CASE =
      Pattern.compile("^(?:TEST CASE:  (.*)|  (Scenario: .*))$", Pattern.MULTILINE);

  private DoctestOutput() {}

  static TestPlace failureIn(String text) {
    Matcher failure = FAILURE.matcher(text);
    if (!CASE.matcher(text).find() || !failure.find()) {
      return TestPlace.NONE;
    }
    return new TestPlace(
        null,
        CASE.matcher(text)
            .region(0, failure.start())
            .results()
            .map(name -> name.group(name.group(1) == null ? 2 : 1))
            .reduce((_, later) -> later)
            .orElse(null),
        FailedTests.expectation(failure, text, failure.end()));
  }
}

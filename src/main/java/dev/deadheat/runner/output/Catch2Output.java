package dev.deadheat.runner.output;

import dev.deadheat.model.finding.TestPlace;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads the console reporter of Catch2 2 and 3. */
final class Catch2Output {
  private static final Pattern FAILURE =
      Pattern.compile("^(?<file>.+):(?<line>\\d{1,9}): FAILED:$", Pattern.MULTILINE);

  /** The case's name, and those of its sections, stand between two of these. */
  private static final String RULE = "-".repeat(79) + "\n";

  private Catch2Output() {}

  static TestPlace failureIn(String text) {
    Matcher failure = FAILURE.matcher(text);
    if (!text.contains(": FAILED:") || !failure.find()) {
      return TestPlace.NONE;
    }
    int end = text.lastIndexOf(RULE, failure.start());
    int start = text.lastIndexOf(RULE, end - RULE.length() - 1);
    return new TestPlace(
        null,
        start < 0 ? null : nameIn(text.substring(start + RULE.length(), end).lines().toList()),
        FailedTests.expectation(failure, text, failure.end()));
  }

  /** A long name is wrapped, and goes on below what follows its colon. Sections have two spaces. */
  private static String nameIn(List<String> lines) {
    List<String> rest =
        lines.stream()
            .skip(1)
            .takeWhile(line -> !line.matches("  \\S.*"))
            .map(String::strip)
            .toList();
    return (lines.getFirst() + " " + String.join(" ", rest)).strip();
  }
}

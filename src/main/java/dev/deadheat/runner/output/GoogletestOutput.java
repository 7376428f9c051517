package dev.deadheat.runner.output;

import dev.deadheat.model.finding.TestPlace;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads what googletest printed in a run that failed. */
final class GoogletestOutput {
  /** A case's own output may lack its last newline, so these need not begin a line. */
  private static final Pattern EVENT =
      Pattern.compile(
          "\\[ RUN      \\] (?<begun>.+)"
              + "|\\[  FAILED  \\] (?<failed>[^\\s\\d].*?\\.[\\w/]+)(, where | \\(\\d+ ms\\)|$)"
              + "|\\[(       OK |  SKIPPED )\\] "
              + "|^(?<place>.*): Failure$",
          Pattern.MULTILINE);

  private static final Pattern FILE_AND_LINE = Pattern.compile("(.+):(\\d{1,9})");

  private GoogletestOutput() {}

  /** The first case that failed, or else the one in which the run ended. */
  static TestPlace failureIn(String text) {
    if (!text.contains("[ RUN      ] ") && !text.contains("[  FAILED  ] ")) {
      return TestPlace.NONE;
    }
    String running = null;
    TestPlace.Expectation expectation = null;
    Matcher event = EVENT.matcher(text);
    for (boolean isFound = event.find(); isFound; ) {
      if (event.group("failed") != null) {
        return new TestPlace(null, event.group("failed"), expectation);
      }
      String place = event.group("place");
      if (place == null) {
        running = event.group("begun");
        expectation = null;
      }
      int start = event.end();
      isFound = event.find();
      Matcher parts = FILE_AND_LINE.matcher(place == null ? "" : place);
      if (place != null && expectation == null) {
        String message = FailedTests.message(text, start, isFound ? event.start() : text.length());
        // An exception that a case lets out has no line.
        expectation =
            parts.matches()
                ? new TestPlace.Expectation(
                    parts.group(1), Integer.parseInt(parts.group(2)), message)
                : new TestPlace.Expectation(place, 0, message);
      }
    }
    return new TestPlace(null, running, expectation);
  }
}

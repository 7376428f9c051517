package dev.deadheat.runner.output;

import dev.deadheat.model.finding.TestPlace;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** Reads the end of pytest's report. */
final class PytestOutput {
  private static final Pattern HEADING =
      Pattern.compile("^=+ (FAILURES|ERRORS) =+$", Pattern.MULTILINE);
  private static final Pattern SUMMARY =
      Pattern.compile(
          "^(?:FAILED|ERROR) (.+?::[^\\[\\n]+?(?:\\[.*?])?)(?: - .*)?$", Pattern.MULTILINE);

  /** The lines that explain an exception. */
  private static final Pattern EXPLANATION = Pattern.compile("^E {3}(.*)$", Pattern.MULTILINE);

  /** The first frame of a traceback is the test's own. */
  private static final Pattern FRAME =
      Pattern.compile("^(?<file>[^\\s>].*\\.py):(?<line>\\d{1,9}):( .*)?$", Pattern.MULTILINE);

  private static final int MOST_LINES = 8;

  private PytestOutput() {}

  static TestPlace failureIn(String text) {
    Matcher heading = HEADING.matcher(text);
    if (!heading.find()) {
      return TestPlace.NONE;
    }
    Matcher summary = SUMMARY.matcher(text);
    String name = summary.find(heading.end()) ? summary.group(1) : null;
    Matcher frame = FRAME.matcher(text);
    Matcher explanation = EXPLANATION.matcher(text);
    if (!frame.find(heading.end()) || !explanation.find(heading.end())) {
      return new TestPlace(null, name, null);
    }
    String message =
        FailedTests.message(text, explanation.start(), text.length())
            .lines()
            .takeWhile(line -> line.startsWith("E"))
            .limit(MOST_LINES)
            .map(line -> line.substring(1))
            .collect(Collectors.joining("\n"))
            .stripIndent();
    return new TestPlace(
        null,
        name,
        new TestPlace.Expectation(
            frame.group("file"), Integer.parseInt(frame.group("line")), message));
  }
}

package dev.deadheat.model.identity;

import dev.deadheat.model.finding.Effect;
import dev.deadheat.model.finding.Finding;
import dev.deadheat.model.finding.TestPlace;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** What a failing program says is wrong, without what changes from run to run. */
final class Complaints {
  private static final Pattern ASSERTION = Pattern.compile("Assertion [`'](.*)' failed");

  /** The C++ library names the exception's type, and Rust gives a panic's message a line. */
  private static final Pattern RUNTIME =
      Pattern.compile("(?:throwing an instance of |panicked at .*:\\n)(.*)");

  private static final Pattern COMPLAINT =
      Pattern.compile("(?i)assert|check|expect|fail|fatal|error");

  /** Paths, and words with a digit: values, addresses, line numbers and times. */
  private static final Pattern CHANGING = Pattern.compile("(?<!\\S)\\S*/|-?\\b\\w*\\d\\w*");

  private static final Pattern GOOGLETEST_VALUE =
      Pattern.compile("(?m)^\\s*Which is:.*\\n?|, actual:.*");

  /** Its heading and its two expressions. */
  private static final int LINES_OF_EQUALITY = 3;

  private Complaints() {}

  /** Empty if it says nothing of the kind. */
  static String of(Finding finding, Finding.Harm harm) {
    if (finding.effect() != Effect.ABORT && finding.effect() != Effect.EXIT_STATUS) {
      return "";
    }
    TestPlace test = finding.test();
    if (finding.effect() == Effect.EXIT_STATUS && test.testCase() != null) {
      TestPlace.Expectation expectation = test.expectation();
      return test.testCase() + (expectation == null ? "" : ": " + expressions(expectation.text()));
    }
    return harm.excerpts().stream()
        .filter(excerpt -> excerpt.title().equals(Finding.Excerpt.ERRORS))
        .findFirst()
        .flatMap(excerpt -> in(excerpt.text()))
        .orElse("");
  }

  static Optional<String> in(String errors) {
    return last(ASSERTION, errors)
        .or(() -> last(RUNTIME, errors).or(() -> lastLine(errors)).map(Complaints::masked));
  }

  private static Optional<String> last(Pattern pattern, String text) {
    return pattern.matcher(text).results().map(found -> found.group(1)).reduce((_, later) -> later);
  }

  /** Which line of a mere log comes last is a matter of chance. */
  private static Optional<String> lastLine(String errors) {
    return errors.strip().lines().reduce((_, later) -> later).filter(COMPLAINT.asPredicate());
  }

  private static String masked(String line) {
    return CHANGING.matcher(line).replaceAll("").replaceAll("\\s+", " ").strip();
  }

  private static String expressions(String text) {
    List<String> lines = GOOGLETEST_VALUE.matcher(text).replaceAll("").strip().lines().toList();
    if (!text.contains("Expected equality")) {
      return lines.isEmpty() ? "" : masked(lines.getFirst());
    }
    return lines.stream()
        .limit(LINES_OF_EQUALITY)
        .map(String::strip)
        .collect(Collectors.joining(" "));
  }
}

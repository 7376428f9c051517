package dev.deadheat.runner.output;

import dev.deadheat.model.finding.TestPlace;
import java.util.List;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Finds the case that failed, and its first failed expectation, in the output of a run. */
public final class FailedTests {
  private static final int LONGEST_MESSAGE = 2048;
  private static final Pattern COLOUR = Pattern.compile("\\e\\[[0-9;]*m");

  /** Each gives {@link TestPlace#NONE} for the output of another. */
  private static final List<Function<String, TestPlace>> READERS =
      List.of(
          GoogletestOutput::failureIn,
          Catch2Output::failureIn,
          DoctestOutput::failureIn,
          PytestOutput::failureIn,
          RustOutput::failureIn);

  private FailedTests() {}

  public static TestPlace in(String out, String err) {
    String text = COLOUR.matcher(out).replaceAll("");
    return Stream.concat(
            READERS.stream().map(reader -> reader.apply(text)),
            Stream.of(RustOutput.failureIn(err)))
        .filter(place -> !place.equals(TestPlace.NONE))
        .findFirst()
        .orElse(TestPlace.NONE);
  }

  static String message(String text, int from, int to) {
    return text.substring(from, Math.min(to, from + LONGEST_MESSAGE)).strip();
  }

  /** From a match with the groups {@code file} and {@code line}, up to the next empty line. */
  static TestPlace.Expectation expectation(Matcher place, String text, int start) {
    int end = text.indexOf("\n\n", start);
    return new TestPlace.Expectation(
        place.group("file"),
        Integer.parseInt(place.group("line")),
        message(text, start, end < 0 ? text.length() : end));
  }
}

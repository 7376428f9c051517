package dev.deadheat.runner.output;

import dev.deadheat.model.finding.TestPlace;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads a panic of Rust, and the case that libtest prints it under. */
final class RustOutput {
  /** The output of a case that failed follows this. */
  private static final Pattern SECTION =
      Pattern.compile("^---- (.+) stdout ----$", Pattern.MULTILINE);

  private static final Pattern FAILED =
      Pattern.compile("^test (.+?)( - should panic)? \\.\\.\\. FAILED$", Pattern.MULTILINE);

  /** Before Rust 1.73 the message comes first, in quotes. */
  private static final Pattern PANIC =
      Pattern.compile(
          "^thread '.*' (\\(\\d+\\) )?panicked at ('(?<quoted>(?s:.{0,2048}?))',"
              + " )?(?<file>.+):(?<line>\\d{1,9}):\\d+:?$",
          Pattern.MULTILINE);

  private static final Pattern END =
      Pattern.compile("\\n(note: run with|stack backtrace:|\\n|thread ')|\\z");

  private RustOutput() {}

  /** The first panic is the cause: later ones come from joining its thread, or from its locks. */
  static TestPlace failureIn(String text) {
    if (!text.contains("panicked at ") && !text.contains("... FAILED")) {
      return TestPlace.NONE;
    }
    Matcher section = SECTION.matcher(text);
    Matcher failed = FAILED.matcher(text);
    boolean hasSection = section.find();
    String name = hasSection ? section.group(1) : failed.find() ? failed.group(1) : null;
    Matcher panic = PANIC.matcher(text);
    if (!panic.find(hasSection ? section.end() : 0)) {
      return new TestPlace(null, name, null);
    }
    String message = panic.group("quoted");
    if (message == null) {
      Matcher end = END.matcher(text);
      message = end.find(panic.end()) ? FailedTests.message(text, panic.end(), end.start()) : "";
    }
    return new TestPlace(
        null,
        name,
        new TestPlace.Expectation(
            panic.group("file"),
            Integer.parseInt(panic.group("line")),
            TestPlace.Expectation.PANIC + message));
  }
}

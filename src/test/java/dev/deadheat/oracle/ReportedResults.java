package dev.deadheat.oracle;

import com.fasterxml.jackson.databind.JsonNode;
import dev.deadheat.testing.Hunt;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads a hunt's report as source lines. For a stripped program, its unstripped twin has them. */
final class ReportedResults {
  private static final Pattern PLACE =
      Pattern.compile("program\\.c:(\\d+)|stripped\\+(0x\\p{XDigit}+)");

  private final Hunt hunt;
  private final Path withLines;
  private final List<String> source;
  private final Results results = new Results();
  private final Map<String, Integer> lineAtOffset = new HashMap<>();

  private ReportedResults(Hunt hunt, Path withLines, Program program) {
    this.hunt = hunt;
    this.withLines = withLines;
    this.source = program.source().lines().toList();
  }

  static Results of(Hunt hunt, Path withLines, Program program) {
    ReportedResults reader = new ReportedResults(hunt, withLines, program);
    hunt.findings().forEach(reader::addFinding);
    hunt.report().required("timingAssumptions").forEach(reader::addTimingAssumption);
    return reader.results;
  }

  private void addFinding(JsonNode finding) {
    for (JsonNode race : finding.required("races")) {
      JsonNode sides = race.required("accesses");
      results.races().add(new Results.Race(access(sides.get(0)), access(sides.get(1))));
    }
    String effect = finding.required("effect").asText();
    if (effect.equals("deadlock")) {
      results.addDeadlock(
          finding
              .required("threads")
              .valueStream()
              .map(this::lineOf)
              .filter(line -> line == 0 || !source.get(line - 1).contains("pthread_join"))
              .toList());
    } else if (!effect.equals("none-seen")) {
      addFailure(effect + ": " + finding.required("summary").asText());
    }
    finding.path("alsoSeenAs").forEach(other -> addFailure(other.asText()));
  }

  /** A deadlock or a heap fault always counts, so as a timing assumption it is never possible. */
  private void addTimingAssumption(JsonNode finding) {
    String effect = finding.required("effect").asText();
    boolean mayBeOne = List.of("abort", "crash", "hang").contains(effect);
    results
        .failures()
        .add(
            mayBeOne
                ? Results.Failure.TIMING_ASSUMPTION
                : new Results.Failure(effect + " as a timing assumption", 0));
    addFinding(finding);
  }

  private void addFailure(String text) {
    String effect = text.substring(0, text.indexOf(':'));
    results
        .failures()
        .add(
            effect.equals("hang")
                ? Results.Failure.HANG
                : new Results.Failure(effect, lineIn(text)));
  }

  private Results.Access access(JsonNode side) {
    return new Results.Access(lineOf(side), side.required("write").asBoolean());
  }

  private int lineOf(JsonNode activity) {
    return activity
        .required("stack")
        .valueStream()
        .map(
            frame ->
                frame.required("file").isNull()
                    ? lineIn(frame.required("function").asText())
                    : lineIn(frame.required("file").asText() + ":" + frame.required("line")))
        .filter(line -> line > 0)
        .findFirst()
        .orElse(0);
  }

  private int lineIn(String text) {
    Matcher place = PLACE.matcher(text);
    if (!place.find()) {
      return 0;
    }
    return place.group(1) != null
        ? Integer.parseInt(place.group(1))
        : lineAtOffset.computeIfAbsent(
            place.group(2),
            offset -> lineIn(hunt.shell().run("addr2line", "-e", withLines, offset).out()));
  }
}

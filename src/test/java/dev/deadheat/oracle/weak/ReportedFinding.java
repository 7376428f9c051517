package dev.deadheat.oracle.weak;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads one finding of a report as source lines. A place outside the program is line 0. */
record ReportedFinding(JsonNode json) {
  private static final Pattern PLACE = Pattern.compile("program\\.c:(\\d+)");

  /** Its own failure, or else its first race. */
  String subject() {
    return isFailure()
        ? failure(effect() + ": " + json.required("summary").asText())
        : race(json.required("races").required(0));
  }

  /** The processor itself may reorder in a plain run, whose failure has no place. */
  boolean isAbortOfPlainRun() {
    return json.path("plain").asBoolean() && effect().equals("abort");
  }

  void addTo(Results results) {
    json.required("races").forEach(race -> results.races().add(race(race)));
    if (isFailure()) {
      results.failures().add(subject());
    }
    json.path("alsoSeenAs").forEach(other -> results.failures().add(failure(other.asText())));
  }

  List<Fix.Change> changes() {
    return json.path("weakOrders")
        .valueStream()
        .map(
            entry ->
                new Fix.Change(
                    lineOf(entry),
                    entry.required("declared").asText(),
                    entry.required("needed").asText(),
                    entry.path("onFailure").asBoolean()))
        .toList();
  }

  private String effect() {
    return json.required("effect").asText();
  }

  private boolean isFailure() {
    return !effect().equals("none-seen");
  }

  private static String failure(String text) {
    return Results.failure(text.substring(0, text.indexOf(':')), lineIn(text));
  }

  private static String race(JsonNode race) {
    JsonNode sides = race.required("accesses");
    return Results.race(lineOf(sides.required(0)), lineOf(sides.required(1)));
  }

  private static int lineOf(JsonNode activity) {
    return activity
        .required("stack")
        .valueStream()
        .map(frame -> lineIn(frame.required("file").asText() + ":" + frame.required("line")))
        .filter(line -> line > 0)
        .findFirst()
        .orElse(0);
  }

  private static int lineIn(String text) {
    Matcher place = PLACE.matcher(text);
    return place.find() ? Integer.parseInt(place.group(1)) : 0;
  }
}

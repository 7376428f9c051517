package dev.deadheat.report;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.deadheat.model.finding.Activity;
import dev.deadheat.model.finding.Assessment;
import dev.deadheat.model.finding.Effect;
import dev.deadheat.model.finding.FailOn;
import dev.deadheat.model.finding.Finding;
import dev.deadheat.model.finding.Frame;
import dev.deadheat.model.finding.HuntResult;
import dev.deadheat.model.finding.TestPlace;
import dev.deadheat.model.finding.Variable;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** report.sarif, in SARIF 2.1.0 and within what GitHub's code scanning shows. */
public final class SarifReport {
  private static final int MOST_PLACES = 10;
  private static final String SCHEMA =
      "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";
  private static final String HELP =
      "Deadheat reports only what it made happen. The result's message ends with the command that"
          + " makes it happen again, and report.html has the stacks.";
  private static final Map<String, String> MEANINGS =
      Map.ofEntries(
          Map.entry("crash", "Crash in one order of the threads"),
          Map.entry("abort", "Abort or failed assertion in one order of the threads"),
          Map.entry("use-after-free", "Use of freed memory"),
          Map.entry("use-after-return", "Use of a stack frame that had ended"),
          Map.entry("double-free", "Second free of a block"),
          Map.entry("heap-overflow", "Access outside a heap block"),
          Map.entry("deadlock", "Deadlock"),
          Map.entry("hang", "Hang in one order of the threads"),
          Map.entry("exit-status", "Exit status that depends on the order of the threads"),
          Map.entry("output-differs", "Output that depends on the order of a data race"),
          Map.entry("none-seen", "Data race with no harm seen"),
          Map.entry(FailOn.UNSURE, "Data race that may be no fault"),
          Map.entry(FailOn.TIMING, "Failure if a thread is late"));

  private final ReportContent content;
  private final SarifLocations locations;

  private SarifReport(ReportContent content) {
    this.content = content;
    locations = SarifLocations.in(content.directory(), content.command().getFirst());
  }

  public static String render(ReportContent content) {
    ObjectNode root =
        JsonNodeFactory.instance.objectNode().put("$schema", SCHEMA).put("version", "2.1.0");
    new SarifReport(content).putRun(root.putArray("runs").addObject());
    return root.toPrettyString() + "\n";
  }

  private void putRun(ObjectNode run) {
    ObjectNode driver = run.putObject("tool").putObject("driver").put("name", "Deadheat");
    Optional.ofNullable(SarifReport.class.getPackage().getImplementationVersion())
        .ifPresent(version -> driver.put("semanticVersion", version));
    ArrayNode rules = driver.putArray("rules");
    run.putObject("originalUriBaseIds")
        .putObject(SarifLocations.ROOT)
        .put("uri", locations.rootUri());
    run.putArray("invocations")
        .addObject()
        .put("executionSuccessful", content.result().stop() != HuntResult.Stop.LEFTOVER_STATE);
    ArrayNode results = run.putArray("results");
    List<String> kinds = new ArrayList<>();
    // GitHub would open an alert for a suppressed result all the same, so those are only counted.
    for (Finding finding : content.findings(each -> each != Assessment.Status.SUPPRESSED)) {
      if (!kinds.contains(finding.kind())) {
        kinds.add(finding.kind());
        putRule(rules.addObject(), finding);
      }
      putResult(results.addObject().put("ruleIndex", kinds.indexOf(finding.kind())), finding);
    }
    run.putObject("properties")
        .put("command", Text.plain(content.commandLine()))
        .put("runs", content.result().coverage().runs())
        .put("suppressed", content.assessment().suppressedBy().size());
  }

  private static void putRule(ObjectNode rule, Finding finding) {
    String meaning = MEANINGS.getOrDefault(finding.kind(), "Failure: " + finding.kind());
    rule.put("id", finding.kind());
    rule.putObject("shortDescription").put("text", meaning);
    rule.putObject("fullDescription").put("text", meaning + ".");
    rule.putObject("help").put("text", HELP);
    rule.putObject("defaultConfiguration").put("level", level(finding));
    rule.putObject("properties")
        .put("precision", finding.isUnsure() ? "low" : "very-high")
        .putArray("tags")
        .add("concurrency");
  }

  private static String level(Finding finding) {
    if (finding.isTimingAssumption() || finding.isUnsure()) {
      return "note";
    }
    return finding.harm() == null ? "warning" : "error";
  }

  private void putResult(ObjectNode result, Finding finding) {
    result.put("ruleId", finding.kind()).put("level", level(finding));
    List<Activity> involved = involved(finding);
    result.putObject("message").put("text", message(finding, involved));
    ObjectNode primary = result.putArray("locations").addObject();
    locations.put(primary, placeOf(finding, involved));
    ArrayNode related = result.putArray("relatedLocations");
    for (int i = 1; i <= involved.size(); i++) {
      putPlace(related.addObject().put("id", i), involved.get(i - 1), "");
    }
    // The one fingerprint that GitHub reads. An id outlives edits, as a line's hash would not.
    result.putObject("partialFingerprints").put("primaryLocationLineHash", finding.id() + ":1");
    Set<String> known = content.assessment().inBaseline();
    if (known != null) {
      result.put("baselineState", known.contains(finding.id()) ? "unchanged" : "new");
    }
    putOrder(result, FindingWords.steps(finding));
    ArrayNode stacks = result.putArray("stacks");
    involved.forEach(activity -> putStack(stacks.addObject(), activity));
    result
        .putObject("properties")
        .put("id", finding.id())
        .put("test", finding.test().label())
        .put("replay", Text.plain(content.replayCommand(finding)));
  }

  private Frame placeOf(Finding finding, List<Activity> involved) {
    TestPlace.Expectation expectation = finding.test().expectation();
    if (finding.effect() == Effect.EXIT_STATUS && expectation != null && expectation.line() > 0) {
      return new Frame(
          String.valueOf(finding.test().label()), expectation.file(), expectation.line());
    }
    return involved.isEmpty() ? new Frame("main", null, 0) : locations.placeOf(involved.getFirst());
  }

  /** The failing thread, the race that is the cause, and the memory's history. */
  private static List<Activity> involved(Finding finding) {
    List<Activity> steps = FindingWords.steps(finding);
    List<Activity> threads = finding.threads();
    List<Activity> all =
        new ArrayList<>(threads.size() > 1 && !steps.isEmpty() ? steps.reversed() : threads);
    finding.races().stream().limit(1).forEach(race -> all.addAll(race.activities()));
    Variable block = finding.block();
    all.addAll(block == null ? List.of() : block.history());
    Set<List<Object>> seen = new HashSet<>();
    return (all.isEmpty() ? steps : all)
        .stream()
            .filter(
                each ->
                    !each.stack().isEmpty()
                        && seen.add(List.of(StoryTable.label(each.actor()), each.place())))
            .limit(MOST_PLACES)
            .toList();
  }

  /** GitHub shows a related place only if the message links to it. */
  private String message(Finding finding, List<Activity> involved) {
    List<String> lines = new ArrayList<>(List.of(escaped(FindingWords.title(finding) + ".")));
    FindingWords.test(finding).ifPresent(line -> lines.add(escaped(line)));
    FindingWords.cause(finding).forEach(line -> lines.add(escaped(line)));
    for (int i = 1; i <= involved.size(); i++) {
      lines.add("[%s](%d)".formatted(escaped(what(involved.get(i - 1))), i));
    }
    FindingWords.certainty(finding).ifPresent(line -> lines.add(escaped(line)));
    lines.add(escaped("Replay: " + content.replayCommand(finding)));
    return String.join("\n", lines);
  }

  /** One flow holds all threads, because GitHub would show one for each as separate paths. */
  private void putOrder(ObjectNode result, List<Activity> steps) {
    if (steps.isEmpty()) {
      return;
    }
    ArrayNode flow = result.withArray("/codeFlows/0/threadFlows/0/locations");
    for (int number = 1; number <= steps.size(); number++) {
      ObjectNode step = flow.addObject().put("executionOrder", number);
      putPlace(step.putObject("location"), steps.get(number - 1), number + ". ");
    }
  }

  private void putStack(ObjectNode stack, Activity activity) {
    stack.putObject("message").put("text", escaped(what(activity)));
    ArrayNode frames = stack.putArray("frames");
    for (Frame frame : FindingText.worthShowing(activity.stack())) {
      locations.put(frames.addObject().putObject("location"), frame);
    }
  }

  private void putPlace(ObjectNode location, Activity activity, String prefix) {
    locations.put(location, locations.placeOf(activity));
    location.putObject("message").put("text", prefix + escaped(what(activity)));
  }

  private static String what(Activity activity) {
    return StoryTable.label(activity.actor())
        + " "
        + activity.action()
        + " in "
        + activity.place().shortName();
  }

  /** In a message, braces are placeholders and brackets are links (SARIF 3.11.5 and 3.11.6). */
  private static String escaped(String text) {
    return Text.plain(text).replaceAll("[{}]", "$0$0").replaceAll("[\\[\\]]", "\\\\$0");
  }
}

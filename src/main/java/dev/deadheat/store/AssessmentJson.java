package dev.deadheat.store;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.deadheat.model.finding.Assessment;
import dev.deadheat.model.finding.FailOn;
import dev.deadheat.model.finding.TsanVerdict;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BinaryOperator;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The fields of report.json that say which findings count. */
final class AssessmentJson {
  static final String SUPPRESSED = "suppressed";

  private static final List<String> LISTS = List.of("findings", "timingAssumptions");
  private static final String WARNINGS = "tsanWarnings";

  private AssessmentJson() {}

  /** Adds them to a report that has none, and moves the suppressed findings to their own list. */
  static void put(ObjectNode root, Assessment assessment) {
    ArrayNode suppressed = root.putArray(SUPPRESSED);
    Map<String, JsonNode> schedules = new HashMap<>();
    Set<String> known = assessment.inBaseline();
    for (String list : LISTS) {
      JsonNode all = root.path(list);
      ArrayNode kept = root.putArray(list);
      for (JsonNode node : all) {
        ObjectNode finding = (ObjectNode) node;
        String id = Json.text(finding, "id");
        schedules.put(id, finding.get("schedule"));
        if (known != null) {
          finding.put("inBaseline", known.contains(id));
        }
        List<String> covering = assessment.suppressedBy().get(id);
        if (covering != null) {
          covering.forEach(finding.putArray("suppressedBy")::add);
        }
        (covering == null ? kept : suppressed).add(finding);
      }
    }
    root.withObjectProperty("stats").put(SUPPRESSED, suppressed.size());
    root.put("hasBaseline", known != null);
    assessment.failOn().words().forEach(root.putArray("failOn")::add);
    for (TsanVerdict warning : assessment.warnings()) {
      ObjectNode node =
          root.withArrayProperty(WARNINGS)
              .addObject()
              .put("logLine", warning.logLine())
              .put("times", warning.times())
              .put("kind", warning.kind());
      warning.places().forEach(node.putArray("places")::add);
      node.put("verdict", warning.fate().label())
          .put("finding", warning.finding())
          .put("remark", warning.remark())
          .set("schedule", schedules.get(warning.finding()));
    }
  }

  /** Throws an {@link IllegalArgumentException} that names the field at fault. */
  static Assessment read(JsonNode root) {
    Map<String, List<String>> suppressedBy = new HashMap<>();
    root.path(SUPPRESSED)
        .forEach(node -> suppressedBy.put(Json.text(node, "id"), texts(node, "suppressedBy")));
    Set<String> known =
        Stream.concat(LISTS.stream(), Stream.of(SUPPRESSED))
            .flatMap(list -> root.path(list).valueStream())
            .filter(node -> node.path("inBaseline").asBoolean())
            .map(node -> Json.text(node, "id"))
            .collect(Collectors.toSet());
    return new Assessment(
        suppressedBy,
        root.path("hasBaseline").asBoolean() ? known : null,
        root.has("failOn") ? new FailOn(texts(root, "failOn")) : FailOn.FINDINGS,
        root.has(WARNINGS) ? Json.list(root, WARNINGS, AssessmentJson::warning) : List.of());
  }

  private static TsanVerdict warning(JsonNode node) {
    String label = Json.text(node, "verdict");
    return new TsanVerdict(
        Json.number(node, "logLine"),
        node.path("times").asInt(1),
        Json.text(node, "kind"),
        texts(node, "places"),
        Stream.of(TsanVerdict.Fate.values())
            .filter(fate -> fate.label().equals(label))
            .findFirst()
            .orElseThrow(() -> new IllegalArgumentException("\"" + label + "\" is no verdict")),
        Json.optionalText(node, "finding"),
        Json.text(node, "remark"));
  }

  private static List<String> texts(JsonNode parent, String field) {
    return Json.list(parent, field, JsonNode::asText);
  }

  /** A warning that several searches started from keeps its worst fate. */
  static Assessment merge(List<Assessment> all, Set<String> inBaseline) {
    Map<String, List<String>> suppressedBy = new HashMap<>();
    Map<List<Object>, TsanVerdict> warnings = new LinkedHashMap<>();
    for (Assessment each : all) {
      suppressedBy.putAll(each.suppressedBy());
      for (TsanVerdict warning : each.warnings()) {
        warnings.merge(
            List.of(warning.logLine(), warning.places()),
            warning,
            BinaryOperator.minBy(Comparator.comparing(TsanVerdict::fate)));
      }
    }
    return new Assessment(
        suppressedBy,
        all.stream().anyMatch(each -> each.inBaseline() != null) ? inBaseline : null,
        new FailOn(
            all.stream().flatMap(each -> each.failOn().words().stream()).distinct().toList()),
        List.copyOf(warnings.values()));
  }
}

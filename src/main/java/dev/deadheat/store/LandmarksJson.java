package dev.deadheat.store;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.deadheat.model.plan.Anchor;
import dev.deadheat.model.plan.Point;
import dev.deadheat.model.plan.ScheduleAnchors;
import dev.deadheat.model.plan.Site;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Function;

/** The "anchors" of a schedule: its sites in words of the source. */
final class LandmarksJson {
  private LandmarksJson() {}

  static void put(ArrayNode array, Map<Site, Anchor> anchors) {
    new TreeMap<>(anchors)
        .forEach(
            (site, anchor) -> {
              ObjectNode node =
                  array
                      .addObject()
                      .put("module", site.module())
                      .put("offset", Json.hex(site.offset()))
                      .put("kind", anchor.kind().label())
                      .put("subject", anchor.subject())
                      .put("size", anchor.size())
                      .put("rank", anchor.rank())
                      .put("alike", anchor.alike());
              ArrayNode lines = node.putArray("lines");
              anchor.lines().forEach(line -> put(lines.addObject(), line));
            });
  }

  private static void put(ObjectNode node, Anchor.Line line) {
    node.put("function", line.function())
        .put("file", line.file())
        .put("line", line.number())
        .put("text", line.text())
        .put("before", line.before())
        .put("after", line.after());
  }

  /** Reads the anchors, and the steps that the points name. */
  static ScheduleAnchors read(
      JsonNode root, Function<JsonNode, Site> site, Function<JsonNode, Point> point) {
    Map<Site, Anchor> anchors = new HashMap<>();
    root.path("anchors").forEach(node -> anchors.put(site.apply(node), anchor(node)));
    Map<Point, Integer> steps = new HashMap<>();
    for (JsonNode chain : root.path("order")) {
      for (JsonNode node : chain.path("points")) {
        if (node.has("step")) {
          steps.put(point.apply(node), count(node, "step", 1));
        }
      }
    }
    root.path("storyPoints").forEach(node -> steps.put(point.apply(node), count(node, "step", 1)));
    return new ScheduleAnchors(
        anchors, steps, root.has("storySteps") ? count(root, "storySteps", 0) : 0);
  }

  private static Anchor anchor(JsonNode node) {
    List<Anchor.Line> lines = Json.list(node, "lines", LandmarksJson::line);
    if (lines.isEmpty()) {
      throw new IllegalArgumentException("an anchor has no line");
    }
    return new Anchor(
        lines,
        Anchor.Kind.valueOf(Json.text(node, "kind").toUpperCase(Locale.ROOT)),
        Json.text(node, "subject"),
        count(node, "size", 0),
        count(node, "rank", 0),
        count(node, "alike", 1));
  }

  private static Anchor.Line line(JsonNode node) {
    return new Anchor.Line(
        Json.text(node, "function"),
        Json.text(node, "file"),
        count(node, "line", 0),
        Json.text(node, "text"),
        Json.text(node, "before"),
        Json.text(node, "after"));
  }

  private static int count(JsonNode node, String field, int least) {
    return Math.clamp(Json.number(node, field), least, 1 << 30);
  }
}

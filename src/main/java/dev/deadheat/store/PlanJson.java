package dev.deadheat.store;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.deadheat.model.Labelled;
import dev.deadheat.model.plan.CallControl;
import dev.deadheat.model.plan.Plan;
import dev.deadheat.model.plan.Policy;
import dev.deadheat.model.plan.Site;
import dev.deadheat.model.plan.ThreadName;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Set;

/** Plans in a campaign's state. */
final class PlanJson {
  private PlanJson() {}

  /** Roughly how many sites and pairs it names. */
  static long size(Plan plan) {
    Policy policy = plan.policy();
    return 1L + plan.chains().size() + policy.watched().size() + policy.calls().pairs().size();
  }

  static void put(ObjectNode node, Plan plan) {
    Policy policy = plan.policy();
    node.put("policy", policy.kind().label())
        .put("seed", Json.hex(policy.seed()))
        .put("depth", policy.depth())
        .put("windowStart", policy.window().start())
        .put("windowLength", policy.window().length())
        .put("slice", policy.slice());
    ScheduleFile.putSites(node.putArray("watched"), policy.watched());
    ScheduleFile.putSites(node.putArray("focus"), policy.walk().focus());
    ObjectNode weights = node.putObject("weights");
    policy.walk().weights().forEach((thread, weight) -> weights.put(thread.path(), weight));
    CallControl calls = policy.calls();
    node.put("calls", calls.kind().label())
        .put("holdTime", calls.holdTime())
        .put("delayGap", calls.delayGap());
    ArrayNode pairs = node.putArray("callPairs");
    calls
        .pairs()
        .forEach(
            pair ->
                pairs
                    .addObject()
                    .put("first", Json.hex(pair.first()))
                    .put("second", Json.hex(pair.second())));
    ScheduleFile.putOrder(node.putArray("order"), plan.chains());
  }

  /** Throws an {@link IllegalArgumentException} that names the field at fault. */
  static Plan plan(JsonNode node) {
    Map<ThreadName, Long> weights = new LinkedHashMap<>();
    node.path("weights")
        .forEachEntry(
            (thread, weight) -> weights.put(ScheduleFile.threadName(thread), weight.asLong()));
    CallControl calls =
        new CallControl(
            Labelled.parse(CallControl.Kind.class, Json.text(node, "calls")),
            Json.number(node, "holdTime"),
            Json.number(node, "delayGap"),
            Json.list(
                node,
                "callPairs",
                pair ->
                    new CallControl.Pair(
                        Json.hexNumber(pair, "first"), Json.hexNumber(pair, "second"))));
    Policy policy =
        new Policy(
            Labelled.parse(Policy.Kind.class, Json.text(node, "policy")),
            Json.hexNumber(node, "seed"),
            (int) Json.number(node, "depth"),
            new Policy.Window(Json.number(node, "windowStart"), Json.number(node, "windowLength")),
            Json.number(node, "slice"),
            sites(node, "watched"),
            new Policy.Walk(sites(node, "focus"), weights),
            calls);
    return Plan.of(policy).withChains(ScheduleFile.order(node));
  }

  private static Set<Site> sites(JsonNode node, String field) {
    return new LinkedHashSet<>(Json.list(node, field, ScheduleFile::site));
  }
}

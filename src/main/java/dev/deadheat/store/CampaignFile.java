package dev.deadheat.store;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.deadheat.model.BadInputException;
import dev.deadheat.model.finding.SearchState;
import dev.deadheat.model.launch.VirtualEnvironment;
import dev.deadheat.model.run.Input;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.IntFunction;

/**
 * state.json of a campaign. docs/formats.md describes it.
 *
 * @param program the fingerprint of the command's file
 * @param arguments all words of the command but the first
 * @param standardInput its fingerprint, or a word for none and for fuzzed inputs
 * @param libraries the fingerprint of each other instrumented module, by path
 */
record CampaignFile(
    String program,
    List<String> arguments,
    String standardInput,
    Map<String, String> libraries,
    VirtualEnvironment virtualEnvironment,
    Duration elapsed,
    SearchState state) {
  private static final int FORMAT = 1;

  /** Keeps a checkpoint quick. Later leads are lost, and their candidates found anew. */
  private static final long MOST_SITES_OF_LEADS = 200_000;

  byte[] encode() throws IOException {
    ObjectNode root = Json.object().put("format", FORMAT).put("program", program);
    arguments.forEach(root.putArray("arguments")::add);
    libraries.forEach(root.put("standardInput", standardInput).putObject("libraries")::put);
    ScheduleFile.putEnvironment(root.putObject("world"), virtualEnvironment);
    root.put("milliseconds", elapsed.toMillis())
        .put("sittings", state.parts())
        .put("inputs", state.inputs().size());
    ObjectNode tried = root.putObject("tried");
    state.tried().forEach((order, wasKept) -> tried.put(Long.toHexString(order), wasKept));
    ArrayNode leads = root.putArray("leads");
    long size = 0;
    for (SearchState.Lead lead : state.leads()) {
      size += PlanJson.size(lead.plan());
      if (size <= MOST_SITES_OF_LEADS) {
        int input = lead.input() == null ? -1 : state.inputs().indexOf(lead.input());
        PlanJson.put(leads.addObject().put("input", input), lead.plan());
      }
    }
    return Json.bytes(root);
  }

  /** Throws an {@link IllegalArgumentException} that names the field at fault. */
  static CampaignFile decode(JsonNode root, IntFunction<Input> inputByNumber) {
    if (Json.number(root, "format") > FORMAT) {
      throw new BadInputException(
          "this campaign was written by a later Deadheat. Upgrade to resume it.");
    }
    Map<String, String> libraries = new LinkedHashMap<>();
    root.path("libraries").forEachEntry((path, print) -> libraries.put(path, print.asText()));
    Map<Long, Boolean> tried = new HashMap<>();
    root.path("tried")
        .forEachEntry(
            (order, kept) -> tried.put(Long.parseUnsignedLong(order, 16), kept.asBoolean()));
    List<Input> inputs = new ArrayList<>();
    for (long count = Json.number(root, "inputs"); inputs.size() < count; ) {
      inputs.add(inputByNumber.apply(inputs.size()));
    }
    List<SearchState.Lead> leads = Json.list(root, "leads", lead -> lead(lead, inputs));
    return new CampaignFile(
        Json.text(root, "program"),
        Json.list(root, "arguments", JsonNode::asText),
        Json.text(root, "standardInput"),
        libraries,
        ScheduleFile.virtualEnvironment(root.path("world")),
        Duration.ofMillis(Json.number(root, "milliseconds")),
        new SearchState((int) Json.number(root, "sittings"), inputs, tried, leads));
  }

  private static SearchState.Lead lead(JsonNode node, List<Input> inputs) {
    long input = Json.number(node, "input");
    if (input >= inputs.size()) {
      throw new IllegalArgumentException("it names input " + input + ", which it does not have");
    }
    return new SearchState.Lead(input < 0 ? null : inputs.get((int) input), PlanJson.plan(node));
  }
}

package dev.deadheat.store;

import static dev.deadheat.store.Json.map;
import static dev.deadheat.store.Json.mapKeys;

import com.fasterxml.jackson.databind.JsonNode;
import dev.deadheat.model.finding.SearchState;
import dev.deadheat.model.launch.VirtualEnvironment;
import dev.deadheat.model.plan.Policy;
import dev.deadheat.model.run.Input;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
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

  private record StateJson(
      int format,
      String program,
      List<String> arguments,
      String standardInput,
      Map<String, String> libraries,
      VirtualEnvironment world,
      Duration milliseconds,
      int sittings,
      int inputs,
      Map<String, Boolean> tried,
      List<LeadJson> leads) {}

  byte[] encode() throws IOException {
    List<LeadJson> leads = new ArrayList<>();
    long size = 0;
    for (SearchState.Lead lead : state.leads()) {
      Policy policy = lead.plan().policy();
      size +=
          1L
              + lead.plan().chains().size()
              + policy.watched().size()
              + policy.calls().pairs().size();
      if (size <= MOST_SITES_OF_LEADS) {
        leads.add(LeadJson.of(lead, state.inputs()));
      }
    }
    return Json.bytes(
        new StateJson(
            FORMAT,
            program,
            arguments,
            standardInput,
            libraries,
            virtualEnvironment,
            elapsed,
            state.parts(),
            state.inputs().size(),
            mapKeys(state.tried(), Long::toHexString),
            leads));
  }

  /** Throws an {@link IllegalArgumentException} that names the field at fault. */
  static CampaignFile decode(JsonNode root, IntFunction<Input> inputByNumber) throws IOException {
    Json.checkFormat(root, FORMAT, "this campaign", "resume");
    StateJson saved = Json.bind(root, StateJson.class);
    List<Input> inputs = new ArrayList<>();
    while (inputs.size() < saved.inputs()) {
      inputs.add(inputByNumber.apply(inputs.size()));
    }
    Map<Long, Boolean> tried = mapKeys(saved.tried(), hash -> Conversion.parseHex("0x" + hash));
    return new CampaignFile(
        saved.program(),
        saved.arguments(),
        saved.standardInput(),
        saved.libraries(),
        saved.world(),
        saved.milliseconds(),
        new SearchState(
            saved.sittings(), inputs, tried, map(saved.leads(), lead -> lead.toModel(inputs))));
  }
}

package dev.deadheat.store;

import static dev.deadheat.store.Json.map;
import static dev.deadheat.store.Json.mapKeys;

import dev.deadheat.model.finding.SearchState;
import dev.deadheat.model.plan.CallControl;
import dev.deadheat.model.plan.Plan;
import dev.deadheat.model.plan.Policy;
import dev.deadheat.model.plan.Site;
import dev.deadheat.model.plan.ThreadName;
import dev.deadheat.model.run.Input;
import dev.deadheat.store.JsonBinding.Hex;
import dev.deadheat.store.PointJson.ChainJson;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;

/**
 * A plan in campaign state: its policy, field by field, and its order.
 *
 * @param input the number of the kept input that it runs on; -1 for none
 */
record LeadJson(
    int input,
    Policy.Kind policy,
    @Hex long seed,
    int depth,
    long windowStart,
    long windowLength,
    long slice,
    List<Site> watched,
    List<Site> focus,
    Map<String, Long> weights,
    CallControl.Kind calls,
    long holdTime,
    long delayGap,
    List<CallControl.Pair> callPairs,
    List<ChainJson> order) {

  static LeadJson of(SearchState.Lead lead, List<Input> inputs) {
    Policy policy = lead.plan().policy();
    CallControl calls = policy.calls();
    return new LeadJson(
        lead.input() == null ? -1 : inputs.indexOf(lead.input()),
        policy.kind(),
        policy.seed(),
        policy.depth(),
        policy.window().start(),
        policy.window().length(),
        policy.slice(),
        List.copyOf(policy.watched()),
        List.copyOf(policy.walk().focus()),
        mapKeys(policy.walk().weights(), ThreadName::path),
        calls.kind(),
        calls.holdTime(),
        calls.delayGap(),
        calls.pairs(),
        map(lead.plan().chains(), chain -> ChainJson.of(chain, Map.of())));
  }

  SearchState.Lead toModel(List<Input> inputs) {
    Json.check(input < inputs.size(), "it names input " + input + ", which it does not have");
    Plan plan = Plan.of(toPolicy()).withChains(map(order, ChainJson::toModel));
    return new SearchState.Lead(input < 0 ? null : inputs.get(input), plan);
  }

  private Policy toPolicy() {
    return new Policy(
        policy,
        seed,
        depth,
        new Policy.Window(windowStart, windowLength),
        slice,
        new LinkedHashSet<>(watched),
        new Policy.Walk(new LinkedHashSet<>(focus), mapKeys(weights, PointJson::parseThread)),
        new CallControl(calls, holdTime, delayGap, callPairs));
  }
}

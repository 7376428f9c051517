package dev.deadheat.diagnosis;

import dev.deadheat.model.Chain;
import dev.deadheat.model.Conditions;
import dev.deadheat.model.Effect;
import dev.deadheat.model.Outcome;
import dev.deadheat.model.Plan;
import dev.deadheat.model.Policy;
import dev.deadheat.model.Recording;
import dev.deadheat.model.Replay;
import dev.deadheat.model.Switch;
import dev.deadheat.model.Symptom;
import java.util.List;

/** A run that showed a symptom. */
record FailingRun(Plan plan, Conditions conditions, Outcome outcome, Symptom symptom) {
  Replay replay(List<Chain> order) {
    List<Switch> script = outcome.switches();
    if (symptom.effect() == Effect.HANG) {
      script = script.subList(0, outcome.tally().usefulSwitches());
    }
    return new Replay(symptom, order, script, conditions.withRecording(Recording.NOTHING))
        .plain(plan.policy().kind() == Policy.Kind.FREE);
  }

  /** The chains of the plan that brought two threads to a race. */
  List<Chain> racesOrdered() {
    return plan.chains().stream().filter(chain -> outcome.met(chain.sites())).toList();
  }

  Plan planWithSwapped(Chain chain) {
    return plan.withChains(
        plan.chains().stream().map(each -> each.equals(chain) ? each.swapped() : each).toList());
  }
}

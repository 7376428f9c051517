package dev.deadheat.diagnosis;

import dev.deadheat.model.finding.Effect;
import dev.deadheat.model.finding.Symptom;
import dev.deadheat.model.plan.Chain;
import dev.deadheat.model.plan.Plan;
import dev.deadheat.model.plan.Policy;
import dev.deadheat.model.plan.Replay;
import dev.deadheat.model.plan.ScheduleAnchors;
import dev.deadheat.model.plan.Switch;
import dev.deadheat.model.run.Outcome;
import dev.deadheat.model.run.Recording;
import dev.deadheat.model.run.RunOptions;
import java.util.List;

/** A run that showed a symptom. */
public record FailingRun(Plan plan, RunOptions runOptions, Outcome outcome, Symptom symptom) {
  public Replay replay(List<Chain> order) {
    List<Switch> switches = outcome.switches();
    if (symptom.effect() == Effect.HANG) {
      switches = switches.subList(0, outcome.tally().usefulSwitches());
    }
    boolean isPlain = plan.policy().kind() == Policy.Kind.PLAIN;
    RunOptions unrecorded = runOptions.withRecording(Recording.NOTHING);
    return new Replay(symptom, order, switches, unrecorded, ScheduleAnchors.NONE, isPlain);
  }

  /** The chains of the plan that brought two threads to a race. */
  public List<Chain> racesOrdered() {
    return plan.chains().stream().filter(chain -> outcome.hasWitness(chain.sites())).toList();
  }

  public Plan planWithSwapped(Chain chain) {
    return plan.withChains(
        plan.chains().stream().map(each -> each.equals(chain) ? each.swapped() : each).toList());
  }
}

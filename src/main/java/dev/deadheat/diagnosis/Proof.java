package dev.deadheat.diagnosis;

import dev.deadheat.model.Conditions;
import dev.deadheat.model.Meeting;
import dev.deadheat.model.Outcome;
import dev.deadheat.model.Switch;
import java.util.List;

/** The first meeting at two sites, and the run that had it. */
public record Proof(Meeting meeting, long run, List<Switch> script, Conditions conditions) {
  static Proof of(Meeting meeting, long run, Outcome outcome, Conditions conditions) {
    // The switch after the meeting keeps the arriving thread running until it gets there.
    int length = Math.min(meeting.switchesBefore() + 1, outcome.switches().size());
    return new Proof(meeting, run, List.copyOf(outcome.switches().subList(0, length)), conditions);
  }
}

package dev.deadheat.diagnosis;

import dev.deadheat.model.Chain;
import dev.deadheat.model.Conditions;
import dev.deadheat.model.Meeting;
import dev.deadheat.model.Outcome;
import dev.deadheat.model.Point;
import dev.deadheat.model.Step;
import dev.deadheat.model.Switch;
import java.util.List;

/**
 * The first meeting at two sites, and the run that had it.
 *
 * @param order brings the two threads together where switches cannot be counted
 */
public record Proof(
    Meeting meeting, long run, List<Switch> script, Conditions conditions, List<Chain> order) {
  static Proof of(
      Meeting meeting, long run, Outcome outcome, Conditions conditions, List<Chain> planned) {
    // The switch after the meeting keeps the arriving thread running until it gets there.
    int length = Math.min(meeting.switchesBefore() + 1, outcome.switches().size());
    return new Proof(
        meeting,
        run,
        List.copyOf(outcome.switches().subList(0, length)),
        conditions,
        orderOf(meeting, planned));
  }

  private static List<Chain> orderOf(Meeting meeting, List<Chain> planned) {
    return planned.stream().anyMatch(chain -> chain.sites().equals(meeting.sites()))
        ? planned
        : List.of(Chain.meeting(pointOf(meeting.waiting()), pointOf(meeting.arriving())));
  }

  private static Point pointOf(Step step) {
    return step.nth() > 0 ? Point.at(step) : Point.inContextOf(step);
  }
}

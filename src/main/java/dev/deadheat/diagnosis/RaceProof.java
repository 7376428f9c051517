package dev.deadheat.diagnosis;

import dev.deadheat.model.plan.Chain;
import dev.deadheat.model.plan.Point;
import dev.deadheat.model.plan.Replay;
import dev.deadheat.model.plan.Switch;
import dev.deadheat.model.run.Outcome;
import dev.deadheat.model.run.RaceWitness;
import dev.deadheat.model.run.Recording;
import dev.deadheat.model.run.RunOptions;
import java.util.List;
import java.util.stream.Stream;

/**
 * The first race witness at two sites, and the run that had it.
 *
 * @param order brings the two threads together where switches cannot be counted
 */
public record RaceProof(
    RaceWitness witness,
    long run,
    List<Switch> switches,
    RunOptions runOptions,
    List<Chain> order) {
  static RaceProof of(
      RaceWitness witness, long run, Outcome outcome, RunOptions runOptions, List<Chain> planned) {
    // The switch after the witness keeps the arriving thread running until it gets there.
    int length = Math.min(witness.switchesBefore() + 1, outcome.switches().size());
    return new RaceProof(
        witness,
        run,
        List.copyOf(outcome.switches().subList(0, length)),
        runOptions,
        orderOf(witness, planned));
  }

  public Replay replay() {
    return new Replay(
        Symptoms.ofRace(witness), order, switches, runOptions.withRecording(Recording.NOTHING));
  }

  private static List<Chain> orderOf(RaceWitness witness, List<Chain> planned) {
    if (!witness.werePending()) {
      Chain inTurn = Chain.of(Point.at(witness.waiting()), Point.at(witness.arriving()));
      return Stream.concat(planned.stream(), Stream.of(inTurn)).toList();
    }
    return witness.isWithHandler()
            || planned.stream().anyMatch(chain -> chain.sites().equals(witness.sites()))
        ? planned
        : List.of(
            Chain.witness(Point.closestTo(witness.waiting()), Point.closestTo(witness.arriving())));
  }
}

package dev.deadheat.model;

import java.util.List;
import java.util.stream.Stream;

/**
 * How to make one finding happen again.
 *
 * @param order the shrunk points
 * @param script every switch of one run that showed the symptom
 */
public record Replay(
    Symptom symptom, List<Chain> order, List<Switch> script, Conditions conditions) {
  /** A hang is played to the start of its endless part, and then left to show that it is one. */
  public Plan plan() {
    if (symptom.effect() == Effect.NONE_SEEN) {
      // The probe looks for a meeting only at sites that it watches.
      return new Plan(Policy.calm(0).watching(symptom.sites()), List.of(), script);
    }
    if (symptom.effect() == Effect.HANG) {
      return Plan.playing(script);
    }
    return Plan.playing(Stream.concat(script.stream(), Stream.of(Switch.NEVER)).toList());
  }
}

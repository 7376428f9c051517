package dev.deadheat.model.finding;

import java.time.Duration;
import java.util.List;

/**
 * What the fuzzing of calls and inputs has reached.
 *
 * @param generatedCallPairs those that mutation suggested: CONZZER's Gen
 * @param realisedCallPairs those of them that were then covered: its Real
 * @param inputs those kept; 0 unless inputs were fuzzed
 */
public record Exploration(
    long generatedCallPairs,
    long realisedCallPairs,
    int inputs,
    int branches,
    List<Moment> growth) {
  public static final Exploration NONE = new Exploration(0, 0, 0, 0, List.of());

  /** The coverage at one time. */
  public record Moment(Duration elapsed, long runs, int callPairs, int branches, int racesProved) {}

  public Exploration withGrowth(List<Moment> other) {
    return new Exploration(generatedCallPairs, realisedCallPairs, inputs, branches, other);
  }
}

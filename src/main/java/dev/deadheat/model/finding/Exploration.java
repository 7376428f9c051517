package dev.deadheat.model.finding;

import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What the fuzzing of calls and inputs has reached.
 *
 * @param generatedCallPairs those that mutation suggested: CONZZER's Gen
 * @param realisedCallPairs those of them that were then covered: its Real
 * @param inputs those kept; 0 unless inputs were fuzzed
 * @param completed null unless the exhaustive search has completed something
 */
public record Exploration(
    long generatedCallPairs,
    long realisedCallPairs,
    int inputs,
    int branches,
    List<Moment> growth,
    @Nullable CompletedOrders completed) {
  public static final Exploration NONE = new Exploration(0, 0, 0, 0, List.of(), null);

  /** The coverage at one time. */
  public record Moment(Duration elapsed, long runs, int callPairs, int branches, int racesProved) {}

  public Exploration withGrowth(List<Moment> other) {
    return new Exploration(
        generatedCallPairs, realisedCallPairs, inputs, branches, other, completed);
  }

  public Exploration having(@Nullable CompletedOrders other) {
    return new Exploration(generatedCallPairs, realisedCallPairs, inputs, branches, growth, other);
  }
}

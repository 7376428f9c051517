package dev.deadheat.model;

import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;

/**
 * All that a search has to say.
 *
 * @param tests empty unless a suite was hunted
 */
public record HuntResult(
    Stop stop,
    List<Finding> findings,
    List<Finding> timingAssumptions,
    Funnel funnel,
    Coverage coverage,
    Exploration exploration,
    List<String> notes,
    List<HuntedTest> tests) {
  public HuntResult(
      Stop stop,
      List<Finding> findings,
      List<Finding> timingAssumptions,
      Funnel funnel,
      Coverage coverage,
      Exploration exploration,
      List<String> notes) {
    this(stop, findings, timingAssumptions, funnel, coverage, exploration, notes, List.of());
  }

  /** The findings, and then the timing assumptions. */
  public List<Finding> everyFinding() {
    return Stream.concat(findings.stream(), timingAssumptions.stream()).toList();
  }

  /** Why the search ended. */
  public enum Stop {
    BUDGET_SPENT,
    NOTHING_NEW,
    FAILURE_FOUND,
    SINGLE_THREADED,
    LEFTOVER_STATE,
    INTERRUPTED
  }

  /**
   * How far the search got.
   *
   * @param runs every execution, recording and shrinking included
   * @param completeRuns those that reached the program's end
   * @param modules all that were loaded, but the C library and its like
   */
  public record Coverage(
      long runs,
      long completeRuns,
      Duration elapsed,
      int mostThreads,
      int candidatesTried,
      int candidatesLeft,
      int racesProved,
      List<LoadedModule> modules) {

    public Coverage withCandidatesLeft(int left) {
      return new Coverage(
          runs, completeRuns, elapsed, mostThreads, candidatesTried, left, racesProved, modules);
    }
  }
}

package dev.deadheat.model.finding;

import dev.deadheat.model.Labelled;
import dev.deadheat.model.run.LoadedModule;
import java.time.Duration;
import java.util.List;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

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
    List<HuntedTest> tests,
    @Nullable Untested untested) {
  /** Whether runs with several threads have passed, and none is left in doubt. */
  public boolean hasTested() {
    return untested == null && coverage.mostThreads() > 1 && stop != Stop.LEFTOVER_STATE;
  }

  public long testsNotHunted() {
    return tests.stream().filter(test -> test.state() == HuntedTest.State.NOT_HUNTED).count();
  }

  /** The findings, and then the timing assumptions. */
  public List<Finding> everyFinding() {
    return Stream.concat(findings.stream(), timingAssumptions.stream()).toList();
  }

  /** With each finding and timing assumption replaced. */
  public HuntResult withEachFinding(UnaryOperator<Finding> change) {
    return with(
        findings.stream().map(change).toList(),
        timingAssumptions.stream().map(change).toList(),
        notes);
  }

  public HuntResult with(List<Finding> found, List<Finding> timing, List<String> remarks) {
    return new HuntResult(
        stop, found, timing, funnel, coverage, exploration, remarks, tests, untested);
  }

  /** Why the search ended. */
  public enum Stop implements Labelled {
    BUDGET_SPENT,
    NOTHING_NEW,
    FAILURE_FOUND,
    SINGLE_THREADED,
    LEFTOVER_STATE,
    INTERRUPTED,
    /** Every order that can differ was run. */
    EXHAUSTED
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

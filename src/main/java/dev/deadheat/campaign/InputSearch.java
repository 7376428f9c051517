package dev.deadheat.campaign;

import dev.deadheat.diagnosis.triage.UsualOutcome;
import dev.deadheat.model.plan.Plan;
import dev.deadheat.model.run.Input;
import dev.deadheat.model.run.Outcome;
import dev.deadheat.model.run.RunOptions;
import dev.deadheat.search.Search;
import java.util.ArrayDeque;
import java.util.Deque;
import org.jspecify.annotations.Nullable;

/** The program with one input, and the search among its orders. */
final class InputSearch {
  /** How much of its credit for new call pairs is left after each of its runs. */
  private static final double MEMORY = 0.9;

  final Search search;
  final UsualOutcome usual = new UsualOutcome();

  /** Plans to run and record before any that the search proposes. */
  final Deque<Plan> leads = new ArrayDeque<>();

  RunOptions runOptions;

  /**
   * The last plan that gave new call pairs. With the input, it is the test case that is mutated.
   */
  Plan bestPlan;

  double credit;
  boolean hasThreads;

  InputSearch(Search search, RunOptions runOptions, Plan base) {
    this.search = search;
    this.runOptions = runOptions;
    bestPlan = base;
  }

  @Nullable Input input() {
    return runOptions.input();
  }

  boolean hasDirectedWork() {
    return !leads.isEmpty() || search.pairs().hasTriesLeft();
  }

  void note(Plan plan, Outcome outcome, int newCallPairs) {
    hasThreads |= outcome.tally().threads() > 1;
    credit = credit * MEMORY + Math.log1p(newCallPairs);
    if (newCallPairs > 0 && outcome.ending() == Outcome.Ending.EXITED) {
      bestPlan = plan;
    }
  }
}

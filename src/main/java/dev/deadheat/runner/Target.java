package dev.deadheat.runner;

import dev.deadheat.model.finding.TsanDefaults;
import dev.deadheat.model.plan.Plan;
import dev.deadheat.model.run.LoadedModule;
import dev.deadheat.model.run.Outcome;
import dev.deadheat.model.run.RunOptions;
import dev.deadheat.model.run.Step;
import dev.deadheat.model.run.TraceSink;
import java.time.Duration;
import java.util.List;

/** A program that can be run under a plan. */
public interface Target extends AutoCloseable {
  Outcome run(Plan plan, RunOptions runOptions, TraceSink sink);

  /** Runs the program as it is, with nothing of Deadheat's in it. */
  Outcome runUntouched(Duration limit);

  /** Executions that it has made of its own accord, to find out what a wrapper starts. */
  int trialRuns();

  /**
   * Whether a list of switches repeats a run exactly. If not, as in a kernel, only the plan's
   * points are kept, and runs are slow.
   */
  default boolean repeatsRuns() {
    return true;
  }

  /** How far a step is from the work that the user has set, from 0. Remote pairs are tried late. */
  default int remotenessOf(Step step) {
    return 0;
  }

  /** The modules that runs have loaded so far, the program itself first. */
  List<LoadedModule> modules();

  /** Of the programs that have run so far. */
  default List<TsanDefaults> tsanDefaults() {
    return List.of();
  }

  /** Sentences on what this target cannot see in this program. */
  List<String> blindSpots();

  @Override
  void close();
}

package dev.deadheat.diagnosis;

import dev.deadheat.model.plan.Chain;
import dev.deadheat.model.plan.Plan;
import dev.deadheat.model.plan.SitePair;
import dev.deadheat.model.run.LoadedModule;
import dev.deadheat.model.run.Outcome;
import dev.deadheat.model.run.RaceWitness;
import dev.deadheat.model.run.RunOptions;
import dev.deadheat.model.run.TraceSink;
import dev.deadheat.runner.Target;
import java.time.Duration;
import java.util.Collections;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** Every run of a hunt passes through here, so that all are counted and no race witness is lost. */
public final class RunExecutor {
  /** The user has stopped the hunt. */
  public static final class Interrupted extends RuntimeException {
    private static final long serialVersionUID = 1L;
  }

  private final Target target;
  private final Runnable afterRun;
  private final Map<SitePair, RaceProof> proofs = new LinkedHashMap<>();
  private final Set<SitePair> provisional = new HashSet<>();
  private final Set<SitePair> weak = new LinkedHashSet<>();
  private Predicate<RaceWitness> isProvisional = _ -> false;
  private RunOptions runOptions;
  private Supplier<Duration> timeLeft = () -> Duration.ofDays(1);
  private long runs;
  private long completeRuns;
  private int mostThreads;

  /** Runs are numbered on from {@code earlierRuns}. */
  public RunExecutor(Target target, RunOptions runOptions, long earlierRuns, Runnable afterRun) {
    runs = earlierRuns;
    this.target = target;
    this.runOptions = runOptions;
    this.afterRun = afterRun;
  }

  /** Runs with the usual options, and records nothing. */
  public Outcome run(Plan plan) {
    return run(plan, runOptions);
  }

  public Outcome run(Plan plan, RunOptions special) {
    return run(plan, special, TraceSink.NONE);
  }

  public Outcome run(Plan plan, RunOptions special, TraceSink sink) {
    return count(plan.chains(), target.run(plan, special, sink), special);
  }

  public Outcome runUntouched(Duration limit) {
    return count(List.of(), target.runUntouched(limit), runOptions);
  }

  /** Takes in a run, whoever made it. */
  public Outcome count(List<Chain> order, Outcome outcome, RunOptions special) {
    runs++;
    completeRuns += outcome.ending() == Outcome.Ending.EXITED ? 1 : 0;
    mostThreads = Math.max(mostThreads, outcome.tally().threads());
    for (RaceWitness witness : outcome.witnesses()) {
      if (isBetterProof(witness)) {
        proofs.put(witness.sites(), RaceProof.of(witness, runs(), outcome, special, order));
        if (witness.needsWeakMemory()) {
          weak.add(witness.sites());
        } else {
          weak.remove(witness.sites());
        }
      }
    }
    afterRun.run();
    if (outcome.ending() == Outcome.Ending.ABANDONED) {
      throw new Interrupted();
    }
    return outcome;
  }

  private boolean isBetterProof(RaceWitness witness) {
    SitePair sites = witness.sites();
    RaceProof old = proofs.get(sites);
    // The less a proof relies on, the better.
    int surer = old == null ? 1 : old.witness().basis().compareTo(witness.basis());
    if (surer <= 0) {
      return surer == 0
          && provisional.contains(sites)
          && !isProvisional.test(witness)
          && provisional.remove(sites);
    }
    if (isProvisional.test(witness)) {
      provisional.add(sites);
    } else {
      provisional.remove(sites);
    }
    return true;
  }

  /**
   * Such a witness is the proof for its sites only until another kind comes. The code that races on
   * std::cout may also race on a stream of the program's.
   */
  public void takeAsProvisional(Predicate<RaceWitness> which) {
    isProvisional = which;
  }

  /** How long diagnosis may go on before the command's deadline. It can be negative. */
  public Duration timeLeft() {
    return timeLeft.get();
  }

  public void limitTime(Supplier<Duration> left) {
    timeLeft = left;
  }

  public RunOptions runOptions() {
    return runOptions;
  }

  public void setOptions(RunOptions runOptions) {
    this.runOptions = runOptions;
  }

  public Map<SitePair, RaceProof> proofs() {
    return Collections.unmodifiableMap(proofs);
  }

  /** Those that need weak memory. */
  public List<RaceProof> weakProofs() {
    return weak.stream().flatMap(sites -> Stream.ofNullable(proofs.get(sites))).toList();
  }

  /** The run's witness at these sites becomes their proof. */
  public void reprove(SitePair sites, Outcome outcome, RunOptions special) {
    outcome.witnesses().stream()
        .filter(witness -> witness.sites().equals(sites))
        .filter(witness -> !witness.needsWeakMemory() && !weak.contains(sites))
        .filter(witness -> provisional.contains(sites) || !isProvisional.test(witness))
        .findFirst()
        .ifPresent(
            witness ->
                proofs.computeIfPresent(
                    sites,
                    (_, old) -> RaceProof.of(witness, old.run(), outcome, special, old.order())));
  }

  public List<LoadedModule> modules() {
    return target.modules();
  }

  public boolean repeatsRuns() {
    return target.repeatsRuns();
  }

  public List<String> blindSpots() {
    return target.blindSpots();
  }

  public long runs() {
    return runs + target.trialRuns();
  }

  public long completeRuns() {
    return completeRuns;
  }

  public int mostThreads() {
    return mostThreads;
  }
}

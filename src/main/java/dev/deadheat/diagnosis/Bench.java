package dev.deadheat.diagnosis;

import dev.deadheat.model.Chain;
import dev.deadheat.model.Conditions;
import dev.deadheat.model.LoadedModule;
import dev.deadheat.model.Meeting;
import dev.deadheat.model.Outcome;
import dev.deadheat.model.Plan;
import dev.deadheat.model.SitePair;
import dev.deadheat.model.TraceSink;
import dev.deadheat.target.Target;
import java.time.Duration;
import java.util.Collections;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.function.Supplier;

/** Every run of a hunt passes through here, so that all are counted and no meeting is lost. */
public final class Bench {
  /** The user has stopped the hunt. */
  public static final class Interrupted extends RuntimeException {
    private static final long serialVersionUID = 1L;
  }

  private final Target target;
  private final Runnable afterRun;
  private final Map<SitePair, Proof> proofs = new LinkedHashMap<>();
  private final Set<SitePair> provisional = new HashSet<>();
  private Predicate<Meeting> isProvisional = _ -> false;
  private Conditions conditions;
  private Supplier<Duration> timeLeft = () -> Duration.ofDays(1);
  private long runs;
  private long completeRuns;
  private int mostThreads;

  /** Runs are numbered on from {@code earlierRuns}. */
  public Bench(Target target, Conditions conditions, long earlierRuns, Runnable afterRun) {
    runs = earlierRuns;
    this.target = target;
    this.conditions = conditions;
    this.afterRun = afterRun;
  }

  /** Runs under the usual conditions, and records nothing. */
  public Outcome run(Plan plan) {
    return run(plan, conditions, TraceSink.NONE);
  }

  public Outcome run(Plan plan, Conditions special, TraceSink sink) {
    return count(plan.chains(), target.run(plan, special, sink), special);
  }

  public Outcome runUntouched(Duration limit) {
    return count(List.of(), target.runUntouched(limit), conditions);
  }

  /** Takes in a run, whoever made it. */
  public Outcome count(List<Chain> order, Outcome outcome, Conditions special) {
    runs++;
    completeRuns += outcome.ending() == Outcome.Ending.EXITED ? 1 : 0;
    mostThreads = Math.max(mostThreads, outcome.tally().threads());
    for (Meeting meeting : outcome.meetings()) {
      if (isBetterProof(meeting)) {
        proofs.put(meeting.sites(), Proof.of(meeting, runs(), outcome, special, order));
      }
    }
    afterRun.run();
    if (outcome.ending() == Outcome.Ending.ABANDONED) {
      throw new Interrupted();
    }
    return outcome;
  }

  private boolean isBetterProof(Meeting meeting) {
    SitePair sites = meeting.sites();
    if (proofs.containsKey(sites)) {
      return provisional.contains(sites)
          && !isProvisional.test(meeting)
          && provisional.remove(sites);
    }
    if (isProvisional.test(meeting)) {
      provisional.add(sites);
    }
    return true;
  }

  /**
   * Such a meeting is the proof for its sites only until another kind comes. The code that races on
   * std::cout may also race on a stream of the program's.
   */
  public void takeAsProvisional(Predicate<Meeting> which) {
    isProvisional = which;
  }

  /** How long diagnosis may go on before the command's deadline. It can be negative. */
  public Duration timeLeft() {
    return timeLeft.get();
  }

  public void limitTime(Supplier<Duration> left) {
    timeLeft = left;
  }

  public Conditions conditions() {
    return conditions;
  }

  public void setConditions(Conditions conditions) {
    this.conditions = conditions;
  }

  public Map<SitePair, Proof> proofs() {
    return Collections.unmodifiableMap(proofs);
  }

  /** The run's meeting at these sites becomes their proof. */
  void reprove(SitePair sites, Outcome outcome, Conditions special) {
    outcome.meetings().stream()
        .filter(meeting -> meeting.sites().equals(sites))
        .filter(meeting -> provisional.contains(sites) || !isProvisional.test(meeting))
        .findFirst()
        .ifPresent(
            meeting ->
                proofs.computeIfPresent(
                    sites,
                    (_, old) -> Proof.of(meeting, old.run(), outcome, special, old.order())));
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

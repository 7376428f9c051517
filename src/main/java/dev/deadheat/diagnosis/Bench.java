package dev.deadheat.diagnosis;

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
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Every run of a hunt passes through here, so that all are counted and no meeting is lost. */
public final class Bench {
  /** The user has stopped the hunt. */
  public static final class Interrupted extends RuntimeException {
    private static final long serialVersionUID = 1L;
  }

  private final Target target;
  private final Runnable afterRun;
  private final Map<SitePair, Proof> proofs = new LinkedHashMap<>();
  private Conditions conditions;
  private long runs;
  private long completeRuns;
  private int mostThreads;

  public Bench(Target target, Conditions conditions, Runnable afterRun) {
    this.target = target;
    this.conditions = conditions;
    this.afterRun = afterRun;
  }

  /** Runs under the usual conditions, and records nothing. */
  public Outcome run(Plan plan) {
    return run(plan, conditions, TraceSink.NONE);
  }

  public Outcome run(Plan plan, Conditions special, TraceSink sink) {
    return count(target.run(plan, special, sink), special);
  }

  public Outcome runUntouched(Duration limit) {
    return count(target.runUntouched(limit), conditions);
  }

  private Outcome count(Outcome outcome, Conditions special) {
    runs++;
    completeRuns += outcome.ending() == Outcome.Ending.EXITED ? 1 : 0;
    mostThreads = Math.max(mostThreads, outcome.tally().threads());
    for (Meeting meeting : outcome.meetings()) {
      // The switch after the meeting keeps the arriving thread running until it gets there.
      int length = Math.min(meeting.switchesBefore() + 1, outcome.switches().size());
      proofs.computeIfAbsent(
          meeting.sites(),
          _ -> new Proof(meeting, runs(), outcome.switches().subList(0, length), special));
    }
    afterRun.run();
    if (outcome.ending() == Outcome.Ending.ABANDONED) {
      throw new Interrupted();
    }
    return outcome;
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

  public List<LoadedModule> modules() {
    return target.modules();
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

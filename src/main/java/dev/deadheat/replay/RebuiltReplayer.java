package dev.deadheat.replay;

import dev.deadheat.binary.Modules;
import dev.deadheat.binary.debuginfo.Symbolizer;
import dev.deadheat.diagnosis.RaceClassifier;
import dev.deadheat.diagnosis.Symptoms;
import dev.deadheat.model.finding.Effect;
import dev.deadheat.model.finding.Schedule;
import dev.deadheat.model.finding.Symptom;
import dev.deadheat.model.plan.Chain;
import dev.deadheat.model.plan.Plan;
import dev.deadheat.model.plan.Policy;
import dev.deadheat.model.plan.Replay;
import dev.deadheat.model.plan.Site;
import dev.deadheat.model.plan.SiteMapping;
import dev.deadheat.model.run.Outcome;
import dev.deadheat.model.run.RaceWitness;
import dev.deadheat.model.run.Recording;
import dev.deadheat.model.run.RunOptions;
import dev.deadheat.model.run.TraceSink;
import dev.deadheat.runner.Target;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.BooleanSupplier;
import java.util.stream.Stream;

/** Enforces a schedule's order on another build, with the probe, and says what has become of it. */
public final class RebuiltReplayer {
  private static final Duration PATIENCE = Duration.ofSeconds(5);

  /** Steps that others may take during holds: some seconds' worth. */
  private static final long HOLD_WORK = 200_000_000;

  private final Schedule schedule;
  private final Replay replay;
  private final SiteMapping siteMapping;
  private final ReplayWording wording;
  private final Symbolizer symbolizer;
  private final Map<Chain, Chain> savedChains = new LinkedHashMap<>();

  public RebuiltReplayer(Schedule schedule, BuildMatch match, Symbolizer symbolizer) {
    this.schedule = schedule;
    this.symbolizer = symbolizer;
    replay = schedule.replay();
    siteMapping = match.siteMapping();
    wording = new ReplayWording(replay, siteMapping, symbolizer);
  }

  /** The order in this build. */
  private List<Chain> order() {
    return List.copyOf(savedChains.keySet());
  }

  public Verdict replay(Target target, int times, BooleanSupplier isInterrupted) {
    List<String> missing = wording.missing(replay.neededSites());
    if (!missing.isEmpty()) {
      return Verdict.pointsAreGone(missing);
    }
    SiteCopies copies = new SiteCopies(siteMapping);
    if (copies.needsTrialRun(replay.order())) {
      target.run(Plan.of(Policy.nonPreemptive(0)), runOptions(Recording.distinct(1)), copies);
    }
    replay.order().forEach(chain -> savedChains.put(copies.moved(chain), chain));
    Set<String> lines = new LinkedHashSet<>();
    Verdict.Kind kind = Verdict.Kind.UNTESTED;
    int reproduced = 0;
    int runs = 0;
    for (; runs < times && !isInterrupted.getAsBoolean(); runs++) {
      OrderTrace trace = new OrderTrace(savedChains);
      Outcome outcome = target.run(plan(order()), runOptions(Recording.everyStepFrom(0)), trace);
      if (outcome.ending() == Outcome.Ending.ABANDONED) {
        break;
      }
      Optional<String> failure = failure(target, outcome);
      reproduced += failure.isPresent() ? 1 : 0;
      boolean isTest = replay.order().isEmpty() || !trace.reached().isEmpty();
      kind = isTest ? Verdict.Kind.DOES_NOT_FAIL : kind;
      lines.add(failure.orElseGet(() -> isTest ? pass(trace) : wording.neverReached()));
    }
    return new Verdict(
        reproduced > 0 ? Verdict.Kind.FAILS : kind, reproduced, runs, List.copyOf(lines));
  }

  private Plan plan(List<Chain> order) {
    Set<Site> watched = Set.copyOf(siteMapping.ofAll(replay.symptom().sites()));
    boolean isRace = replay.symptom().effect() == Effect.NONE_SEEN;
    Plan plan =
        Plan.of(Policy.nonPreemptive(0).watching(isRace ? watched : Set.of())).withChains(order);
    return replay.symptom().isRaceByHappensBefore() ? plan.followingOrders() : plan;
  }

  private RunOptions runOptions(Recording recording) {
    RunOptions saved = replay.runOptions();
    if (replay.symptom().effect() == Effect.HANG) {
      return enforcing(saved, siteMapping, Recording.distinct(Integer.MAX_VALUE));
    }
    // Recording every step takes about ten times as long.
    return enforcing(saved, siteMapping, recording)
        .withTimeLimit(saved.timeLimit().multipliedBy(10));
  }

  /** A schedule's options, with room for the holds that its order needs. */
  static RunOptions enforcing(RunOptions saved, SiteMapping sites, Recording recording) {
    return new RunOptions(
        saved.timeLimit(),
        PATIENCE,
        HOLD_WORK,
        Set.copyOf(sites.ofAll(saved.tolerated())),
        recording,
        saved.input());
  }

  /** Any failure counts: a fix that turns a crash into a deadlock is none. */
  private Optional<String> failure(Target target, Outcome outcome) {
    Symptom old = replay.symptom();
    Symptoms symptoms = new Symptoms(target::modules);
    Optional<Symptom> found = symptoms.of(outcome);
    if (found.isPresent()) {
      List<Site> sites = found.get().sites().stream().sorted().toList();
      return Optional.of(
          "still fails: "
              + found.get().effect().label()
              + (sites.isEmpty() ? "" : " in " + wording.place(sites)));
    }
    boolean shows =
        switch (old.effect()) {
          case NONE_SEEN -> meets(target, outcome, siteMapping.ofAll(old.sites()));
          case EXIT_STATUS -> symptoms.shows(outcome, old);
          case OUTPUT_DIFFERS -> symptoms.shows(outcome, old) && dependsOnOrder(target, outcome);
          default -> false;
        };
    return shows ? Optional.of("still fails: " + schedule.summary()) : Optional.empty();
  }

  /** In prebuilt code, two accesses that have been made atomic still give a race witness. */
  private boolean meets(Target target, Outcome outcome, List<Site> sides) {
    return outcome.witnesses().stream()
        .filter(new RaceClassifier(new Modules(), symbolizer, target.modules())::isRace)
        .map(RaceWitness::sites)
        .anyMatch(pair -> sides.contains(pair.low()) && sides.contains(pair.high()));
  }

  /** An edit may have changed the right output too, so the other order is asked. */
  private boolean dependsOnOrder(Target target, Outcome outcome) {
    List<Chain> swapped =
        order().stream().filter(chain -> chain.points().size() == 2).map(Chain::swapped).toList();
    return Stream.of(swapped, List.<Chain>of())
        .map(order -> target.run(plan(order), runOptions(Recording.NOTHING), TraceSink.NONE))
        .anyMatch(other -> !other.output().digest().equals(outcome.output().digest()));
  }

  private String pass(OrderTrace trace) {
    Optional<String> obstacle =
        trace
            .broken(wording)
            .map(broken -> wording.breach(broken.breach(), broken.obstacle()))
            .or(() -> wording.unreached(trace.reached()));
    if (obstacle.isPresent()) {
      return "the order is now impossible: " + obstacle.get();
    }
    return replay.symptom().effect() == Effect.NONE_SEEN
        ? "no longer fails: the two accesses did not race."
        : "no longer fails: the order was kept, and did no harm.";
  }
}

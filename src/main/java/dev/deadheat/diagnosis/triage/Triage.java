package dev.deadheat.diagnosis.triage;

import static java.util.Objects.requireNonNull;

import dev.deadheat.analysis.races.Catalog;
import dev.deadheat.binary.Modules;
import dev.deadheat.binary.debuginfo.Symbolizer;
import dev.deadheat.diagnosis.DiagnosisContext;
import dev.deadheat.diagnosis.FailingRun;
import dev.deadheat.diagnosis.RunExecutor;
import dev.deadheat.diagnosis.RunRecord;
import dev.deadheat.diagnosis.Symptoms;
import dev.deadheat.diagnosis.describe.FailureCase;
import dev.deadheat.diagnosis.describe.Namer;
import dev.deadheat.diagnosis.describe.Summaries;
import dev.deadheat.diagnosis.minimize.Diagnosis;
import dev.deadheat.diagnosis.minimize.Explainer;
import dev.deadheat.diagnosis.minimize.SmallInputs;
import dev.deadheat.diagnosis.orders.ProgramFacts;
import dev.deadheat.model.Phase;
import dev.deadheat.model.Supervisor;
import dev.deadheat.model.finding.Effect;
import dev.deadheat.model.finding.Story;
import dev.deadheat.model.finding.Symptom;
import dev.deadheat.model.plan.Chain;
import dev.deadheat.model.plan.Plan;
import dev.deadheat.model.plan.Policy;
import dev.deadheat.model.plan.Site;
import dev.deadheat.model.plan.SitePair;
import dev.deadheat.model.run.Outcome;
import dev.deadheat.model.run.RaceWitness;
import dev.deadheat.model.run.RunOptions;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Looks at each run of the search, and has each new way of failing explained. */
public final class Triage {
  /** One symptom can have several causes. Beyond this many, further races are only listed. */
  private static final int MOST_CAUSES_A_SYMPTOM = 3;

  private static final int RUNS_THAT_SHOW_LEFTOVERS = 3;

  /** How often a symptom that has been only a timing assumption is looked at again. */
  private static final int MOST_SECOND_LOOKS = 12;

  private static final int RUNS_TO_WAIT_FOR_ANOTHER = 1500;

  private final DiagnosisContext context;
  private final int expectedStatus;
  private final Supervisor supervisor;
  private final Runnable onFailure;
  private final PlainRuns plainRuns;
  private final SmallInputs smallInputs;
  private final OutsideCheck outsideCheck;
  private final HangCheck hangCheck;
  private final FurtherCauses furtherCauses;
  private final WeakFixes weakFixes;
  private final Map<Symptom, Integer> secondLooks = new HashMap<>();
  private final List<FailureCase> cases = new ArrayList<>();
  private final Map<SitePair, Symptom> implicated = new LinkedHashMap<>();
  private final Set<List<Object>> examinedRaces = new HashSet<>();
  private UsualOutcome usual = new UsualOutcome();
  private @Nullable Symptom leftover;
  private boolean hasSeenInterference;

  /** {@code onFailure} is told of each new failure before it is shrunk, so that it can be saved. */
  public Triage(
      RunExecutor executor,
      Catalog catalog,
      ProgramFacts facts,
      Plan base,
      long seed,
      int expectedStatus,
      Supervisor supervisor,
      Runnable onFailure) {
    this.expectedStatus = expectedStatus;
    this.supervisor = supervisor;
    this.onFailure = onFailure;
    plainRuns = new PlainRuns(executor, expectedStatus);
    context =
        new DiagnosisContext(
            executor, new Symptoms(executor::modules), catalog, base, new SplittableRandom(~seed));
    smallInputs = new SmallInputs(context);
    outsideCheck = new OutsideCheck(context);
    hangCheck = new HangCheck(context);
    furtherCauses = new FurtherCauses(context);
    weakFixes = new WeakFixes(context, facts, supervisor);
  }

  /**
   * Returns whether it added a failure. It may make many runs, with the executor's options, which
   * must have the input that the run and the usual outcome belong to.
   */
  public boolean examine(RunRecord runRecord, UsualOutcome ofInput) {
    int known = failureCount();
    usual = ofInput;
    Outcome outcome = runRecord.outcome();
    if (runRecord.plan().equals(context.base())) {
      usual.ofBasePlan = outcome;
    }
    if (outcome.ending() == Outcome.Ending.EXITED) {
      examineEnd(runRecord);
      outcome.misuses().forEach(misuse -> examineMisuse(runRecord, context.symptoms().of(misuse)));
    } else if (outcome.ending() == Outcome.Ending.TIMED_OUT && usual.ordinary == null) {
      usual.unjudgedTimeout = Objects.requireNonNullElse(usual.unjudgedTimeout, runRecord);
    } else {
      context.symptoms().of(outcome).ifPresent(symptom -> investigate(runRecord, symptom));
    }
    return failureCount() > known;
  }

  /** Gives the race's proof the smallest input on which the plan still brings it about. */
  public void shrinkInputOf(RaceWitness race, Plan plan) {
    smallInputs.shrinkProof(race.sites(), plan);
  }

  /** The run has gone on past it, so it is repeated to end there. */
  private void examineMisuse(RunRecord runRecord, Symptom symptom) {
    if (cases.stream().noneMatch(known -> known.symptom().resembles(symptom))) {
      context
          .repeat(runRecord.plan(), optionsFor(symptom), symptom)
          .or(
              () ->
                  context.repeat(
                      Plan.playing(runRecord.outcome().switches()), optionsFor(symptom), symptom))
          .ifPresent(
              run ->
                  investigate(
                      new RunRecord(run.plan(), run.outcome(), runRecord.run(), false, false),
                      symptom));
    }
  }

  private void examineEnd(RunRecord runRecord) {
    RunRecord ordinary = usual.ordinary;
    RunRecord timeout = usual.unjudgedTimeout;
    int status = runRecord.outcome().status();
    if (ordinary == null) {
      usual.ordinary = runRecord;
      if (timeout != null) {
        investigate(timeout, Symptom.HANG);
      }
    } else if (status != ordinary.outcome().status()) {
      if (status != expectedStatus) {
        investigate(runRecord, Symptom.exitWith(status));
      } else if (holdsAlone(runRecord, Symptom.exitWith(expectedStatus))) {
        // Where some order ends as expected, it is the first run that failed.
        usual.ordinary = runRecord;
        investigate(ordinary, Symptom.exitWith(ordinary.outcome().status()));
      }
      return;
    }
    if (usual.outputCheck == null) {
      usual.outputCheck = new OutputCheck(context);
    }
    usual
        .outputCheck
        .examine(runRecord.plan(), runRecord.outcome())
        .ifPresent(
            found -> {
              cases.add(
                  new FailureCase(found.diagnosis(), runRecord.run(), null, found.expected()));
              weakFixes.mendLast(cases);
            });
  }

  /**
   * Runs that go on side by side can fail on a port or a file that they share, and one that gives
   * feedback by a fault of the rewriting.
   */
  private boolean holdsAlone(RunRecord runRecord, Symptom symptom) {
    boolean holds =
        !(runRecord.hadCompany() || runRecord.gaveFeedback())
            || Stream.of(runRecord.plan(), Plan.playing(runRecord.outcome().switches()))
                .anyMatch(plan -> context.repeat(plan, optionsFor(symptom), symptom).isPresent());
    hasSeenInterference |= !holds && runRecord.hadCompany();
    return holds;
  }

  public PlainRuns plainRuns() {
    return plainRuns;
  }

  /** Of the failures and timing assumptions that have a schedule. */
  public List<Symptom> symptoms() {
    return cases.stream().map(FailureCase::symptom).toList();
  }

  /** A run that reached its limit when there was no time left to judge it. */
  public Optional<Outcome> unjudgedHang() {
    return hangCheck.unjudged();
  }

  public boolean hasSeenInterference() {
    return hasSeenInterference;
  }

  private RunOptions optionsFor(Symptom symptom) {
    return context.executor().runOptions().guarding(symptom.sitesToGuard());
  }

  /** Where frames are known to be used after their end. Unseen, that would spoil other runs. */
  public Set<Site> sitesToGuard() {
    return cases.stream()
        .filter(known -> known.symptom().effect() == Effect.USE_AFTER_RETURN)
        .flatMap(known -> known.symptom().sitesToGuard().stream())
        .collect(Collectors.toUnmodifiableSet());
  }

  private void investigate(RunRecord runRecord, Symptom symptom) {
    FailingRun run =
        new FailingRun(runRecord.plan(), optionsFor(symptom), runRecord.outcome(), symptom);
    if (!outsideCheck.isProgramsOwn(run)) {
      return;
    }
    // A hang is repeated alone in any case.
    if (!isWorthExplaining(run)
        || (symptom.effect() != Effect.HANG && !holdsAlone(runRecord, symptom))) {
      return;
    }
    int known = cases.size();
    supervisor.enter(Phase.CONFIRMING);
    try {
      if (isLeftover(symptom)) {
        leftover = symptom;
        return;
      }
      Optional<FailingRun> confirmed =
          symptom.effect() == Effect.HANG ? confirmHang(run) : Optional.of(run);
      confirmed.ifPresent(real -> explain(real, runRecord.run()));
    } catch (RunExecutor.Interrupted stop) {
      // Only what needed no further run to be sure of is kept.
      if (cases.size() == known
          && symptom.effect() != Effect.HANG
          && StallCheck.surelyCounts(run)) {
        cases.add(new FailureCase(Diagnosis.unshrunk(run), runRecord.run(), null, null));
      }
      throw stop;
    } finally {
      supervisor.enter(Phase.SEARCHING);
    }
  }

  private boolean isWorthExplaining(FailingRun run) {
    Symptom symptom = run.symptom();
    List<FailureCase> alike =
        cases.stream().filter(known -> known.symptom().resembles(symptom)).toList();
    List<FailureCase> failures =
        alike.stream().filter(known -> !known.isTimingAssumption()).toList();
    List<SitePair> newRaces =
        run.racesOrdered().stream()
            .map(Chain::sites)
            .filter(race -> examinedRaces.add(List.of(race, symptom)))
            .filter(
                race ->
                    failures.stream().noneMatch(known -> known.diagnosis().races().contains(race)))
            .toList();
    if (alike.isEmpty()
        || (failures.isEmpty() && deservesSecondLook(run))
        || (alike.stream().allMatch(this::wantsAnotherRun) && deservesSecondLook(run))) {
      return true;
    }
    if (!failures.isEmpty()
        && !run.outcome().hasWeakChoice()
        && failures.stream().allMatch(known -> known.fix() != null)) {
      return deservesSecondLook(run);
    }
    // Weak memory adds nothing to a failure that comes without it.
    if (failures.stream()
        .anyMatch(
            known ->
                known.diagnosis().needsNoOrder()
                    || (known.fix() == null && run.outcome().hasWeakChoice()))) {
      return false;
    }
    // A hang is too dear to explain for each race that it comes with.
    int most = symptom.effect() == Effect.HANG ? 1 : MOST_CAUSES_A_SYMPTOM;
    if (failures.size() < most && !newRaces.isEmpty()) {
      return true;
    }
    if (failures.isEmpty()) {
      return false;
    }
    if (furtherCauses.mayHaveNewCause(run, failures, freshPoliciesFor(run))) {
      return true;
    }
    newRaces.forEach(race -> implicated.putIfAbsent(race, failures.getFirst().symptom()));
    return false;
  }

  /** A kernel may fail by a chance that no order brings back. A later run may do better. */
  private boolean wantsAnotherRun(FailureCase known) {
    Story.Rate rate = known.diagnosis().rate();
    return !context.executor().repeatsRuns()
        && 2 * rate.failures() < rate.runs()
        && context.executor().runs() < known.foundAtRun() + RUNS_TO_WAIT_FOR_ANOTHER;
  }

  /** Whether there are failures, and all of them still lack an order that replays. */
  public boolean awaitsAnotherRun() {
    return !cases.isEmpty() && cases.stream().allMatch(this::wantsAnotherRun);
  }

  private boolean deservesSecondLook(FailingRun run) {
    return StallCheck.surelyCounts(run)
        || (StallCheck.mayCount(run)
            && secondLooks.merge(run.symptom(), 1, Integer::sum) <= MOST_SECOND_LOOKS);
  }

  /**
   * The first run's plan is deterministic: if it now fails every time, earlier runs have left
   * something behind.
   */
  private boolean isLeftover(Symptom symptom) {
    Outcome baseOutcome = usual.ofBasePlan;
    if (baseOutcome == null || context.symptoms().shows(baseOutcome, symptom)) {
      return false;
    }
    return IntStream.range(0, RUNS_THAT_SHOW_LEFTOVERS)
        .allMatch(
            _ ->
                context
                    .repeat(context.base(), context.executor().runOptions(), symptom)
                    .isPresent());
  }

  private Optional<FailingRun> confirmHang(FailingRun run) {
    return Optional.ofNullable(usual.ordinary)
        .flatMap(ordinary -> hangCheck.confirm(run, ordinary));
  }

  private void explain(FailingRun found, long runNumber) {
    StallCheck.Verdict verdict = StallCheck.judge(context, found);
    FailingRun run = verdict.run();
    boolean isKnown = cases.stream().anyMatch(known -> known.symptom().resembles(run.symptom()));
    if (verdict.stall() == null) {
      // Its run count stays, so that the wait for another ends.
      Optional<FailureCase> replaced =
          cases.stream()
              .filter(known -> known.symptom().resembles(run.symptom()) && wantsAnotherRun(known))
              .findFirst();
      replaced.ifPresent(cases::remove);
      long foundAtRun = replaced.map(FailureCase::foundAtRun).orElse(runNumber);
      cases.add(new FailureCase(Diagnosis.unshrunk(run), foundAtRun, null, null));
      onFailure.run();
      supervisor.enter(Phase.SHRINKING);
      Supplier<Policy> fresh = freshPoliciesFor(run);
      Diagnosis diagnosis =
          new Explainer(context, smallInputs.shrink(run), context.base().policy(), fresh).explain();
      cases.set(cases.size() - 1, new FailureCase(diagnosis, foundAtRun, null, null));
      weakFixes.mendLast(cases).ifPresent(sequential -> explain(sequential, foundAtRun));
    } else if (!isKnown) {
      cases.add(new FailureCase(Diagnosis.unshrunk(run), runNumber, verdict.stall(), null));
    }
  }

  /** Finds the fix of each race that needs weak memory, and was proved by that run. */
  public void explainWeakRaces(long lastRun) {
    weakFixes.mendRaces(lastRun);
  }

  private Supplier<Policy> freshPoliciesFor(FailingRun run) {
    RunRecord ordinary = usual.ordinary;
    Outcome like =
        ordinary != null && run.symptom().effect() == Effect.HANG
            ? ordinary.outcome()
            : run.outcome();
    return context.freshPolicies(like, context.catalog().sharedSites());
  }

  /** Timing assumptions do not count. */
  public int failureCount() {
    return (int) cases.stream().filter(known -> !known.isTimingAssumption()).count();
  }

  /** Timing assumptions count too. */
  public int caseCount() {
    return cases.size();
  }

  /** The sites of heap faults that come in every run. Letting them pass shows what lies behind. */
  public Set<Site> constantHeapFaults() {
    return cases.stream()
        .filter(known -> known.diagnosis().needsNoOrder() && known.symptom().effect().isHeapFault())
        .map(known -> requireNonNull(known.diagnosis().run().outcome().failure()).culprit().site())
        .collect(Collectors.toUnmodifiableSet());
  }

  /** The way in which the program fails on what earlier runs left behind, if it does. */
  public Optional<String> leftover() {
    return Optional.ofNullable(leftover).map(Summaries::ofSymptom);
  }

  /** Gives every failure and proved race its names, and merges those that have one cause. */
  public Findings findings(Modules modules, Symbolizer symbolizer) {
    Namer namer = new Namer(modules, symbolizer, context.executor().modules());
    List<FailureCase> all =
        Stream.concat(weakFixes.standing(cases), plainRuns.casesBesides(symptoms()).stream())
            .toList();
    return new Findings(all, context.executor().proofs(), weakFixes.ofRaces(), implicated, namer);
  }
}

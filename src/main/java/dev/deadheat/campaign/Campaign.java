package dev.deadheat.campaign;

import dev.deadheat.analysis.CallCoverage;
import dev.deadheat.analysis.CallGraph;
import dev.deadheat.analysis.Catalog;
import dev.deadheat.analysis.Discoveries;
import dev.deadheat.analysis.FoundLocks;
import dev.deadheat.analysis.TraceAnalysis;
import dev.deadheat.binary.BranchDependence;
import dev.deadheat.binary.Modules;
import dev.deadheat.binary.Symbolizer;
import dev.deadheat.diagnosis.Bench;
import dev.deadheat.diagnosis.Findings;
import dev.deadheat.diagnosis.RuntimeState;
import dev.deadheat.diagnosis.Sighting;
import dev.deadheat.diagnosis.Triage;
import dev.deadheat.model.BadInputException;
import dev.deadheat.model.CallSink;
import dev.deadheat.model.Conditions;
import dev.deadheat.model.Exploration;
import dev.deadheat.model.FeedbackSink;
import dev.deadheat.model.Finding;
import dev.deadheat.model.HuntResult;
import dev.deadheat.model.LoadedModule;
import dev.deadheat.model.Meeting;
import dev.deadheat.model.Outcome;
import dev.deadheat.model.Pace;
import dev.deadheat.model.Phase;
import dev.deadheat.model.Plan;
import dev.deadheat.model.Policy;
import dev.deadheat.model.Progress;
import dev.deadheat.model.Recording;
import dev.deadheat.model.SearchState;
import dev.deadheat.model.Shortage;
import dev.deadheat.model.Site;
import dev.deadheat.model.SitePair;
import dev.deadheat.model.Supervisor;
import dev.deadheat.model.TraceSink;
import dev.deadheat.model.Untested;
import dev.deadheat.search.Knowledge;
import dev.deadheat.search.Ledger;
import dev.deadheat.search.Observation;
import dev.deadheat.search.Search;
import dev.deadheat.search.inputs.Trial;
import dev.deadheat.target.Target;
import it.unimi.dsi.fastutil.HashCommon;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.EnumSet;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** One search: chooses a test case, runs it, learns from it, and has failures explained. */
public final class Campaign implements AutoCloseable {
  private static final int MOST_RACES_WATCHED = 64;

  private final Settings settings;
  private final Checkpoints checkpoints;
  private final Supervisor supervisor;
  private final Endings endings;
  private final Consumer<Progress> progress;
  private final Modules modules = new Modules();
  private final Symbolizer symbolizer;
  private final RecordingShare recordingShare;
  private final Set<SitePair> announcedRaces = new HashSet<>();
  private final Notes notes = new Notes();
  private final int sitting;
  private final Knowledge known;
  private final Budget budget;
  private final Plan base;
  private final Jobs jobs;
  private final Bench bench;
  private final Scouting scouting;
  private final Triage triage;
  private final TestCases testCases;
  private final Growth growth;
  private HuntResult.@Nullable Stop stop;
  private @Nullable BadInputException complaint;
  private long newsAt = System.nanoTime();
  private boolean makesPlainRuns;
  private boolean hasUnsavedOrder;
  private boolean isRewritingChecked;
  private boolean hasBegun;
  private boolean isInSuite;
  private boolean endsWhenQuiet;
  private Set<Site> focus = Set.of();
  private @Nullable Checker checker;
  private Goal goal = Goal.firstFailure(finding -> !finding.isTimingAssumption());
  private List<Finding> named = List.of();
  private int namedAt;

  /** {@code twins} makes a target like the first for each further job. */
  public Campaign(
      Target target,
      Supplier<Target> twins,
      Settings settings,
      Checkpoints checkpoints,
      Supervisor supervisor,
      Consumer<Progress> progress) {
    this.settings = settings;
    this.checkpoints = checkpoints;
    this.supervisor = supervisor;
    symbolizer = new Symbolizer(modules, supervisor::mustStop);
    endings = new Endings(settings);
    this.progress = progress;
    SearchState earlier = checkpoints.campaign().earlierState();
    sitting = earlier.sittings() + 1;
    known =
        new Knowledge(
            new Catalog(
                new BranchDependence(modules)::feedsBranch, FoundLocks.in(modules, supervisor)),
            new CallCoverage(settings.strategy() == Search.Name.CALLS_INSENSITIVE),
            new Ledger(earlier.tried()),
            settings.shard());
    checkpoints.campaign().calls().replay(() -> known.calls().beginRun(CallSink.NONE));
    budget = new Budget(settings);
    recordingShare = new RecordingShare(target.repeatsRuns());
    // All shards and sittings make the same first run, and then go their own ways.
    base = Plan.of(Policy.calm(settings.seed()));
    long seed =
        settings.seed()
            + HashCommon.murmurHash3(
                (long) earlier.sittings() << Integer.SIZE | settings.shard().index());
    jobs = new Jobs(target, twins);
    bench = new Bench(jobs, RunLimits.first(settings), checkpoints.earlierRuns(), this::afterRun);
    bench.takeAsProvisional(new RuntimeState(modules)::holds);
    scouting = new Scouting(bench, known.catalog().busySites());
    // Feedback needs every hook, and so do the strategies that are compared by their coverage.
    if (settings.isFuzzing()
        || !EnumSet.of(Search.Name.MIX, Search.Name.PAIRS, Search.Name.SAMPLE)
            .contains(settings.strategy())) {
      scouting.end();
    }
    bench.limitTime(settings.deadline()::leftToDiagnose);
    triage =
        new Triage(
            bench,
            known.catalog(),
            base,
            seed,
            settings.expectedStatus(),
            supervisor,
            this::saveNewFailure);
    testCases = new TestCases(settings, known, base, seed, earlier);
    growth = new Growth(checkpoints.earlierExploration().growth());
  }

  /** Only pairs with one of these sites on a stack are ordered. */
  public void focusOn(Set<Site> sites) {
    focus = sites;
  }

  /** For a search that stops at its first failure. */
  public void aimAt(Goal other) {
    goal = other;
    known.catalog().favour(candidate -> other.favours(candidate, symbolizer));
  }

  /** The checker gets every run that covers new call pairs, proves a race or fails anew. */
  public void checkWith(Checker other) {
    checker = other;
    scouting.end();
  }

  /**
   * Makes it the search of one test among many.
   *
   * @param mayEndEarly whether it ends when nothing new turns up, even with budget left
   */
  public void joinSuite(boolean mayEndEarly) {
    isInSuite = true;
    endsWhenQuiet = mayEndEarly;
  }

  /** Gives a small share of the runs to the program as it is. */
  public void includePlainRuns() {
    makesPlainRuns = true;
  }

  /** Searches, saves, and gives the result of all sittings. */
  public HuntResult run() {
    try {
      tryNext();
      hasBegun = true;
      supervisor.enter(Phase.SEARCHING);
      jobs.repeat(settings.jobs(), this::takeStep);
      boolean isSpent = stop == HuntResult.Stop.BUDGET_SPENT || stop == HuntResult.Stop.NOTHING_NEW;
      if (isSpent && budget.runsLeft(ownRuns()) > 0 && owesPlainRun()) {
        runPlainly();
      }
    } catch (Bench.Interrupted _) {
      stop =
          supervisor.isInterrupted() || !supervisor.mustStop()
              ? HuntResult.Stop.INTERRUPTED
              : HuntResult.Stop.BUDGET_SPENT;
    } catch (BadInputException refusal) {
      if (!hasBegun) {
        throw refusal;
      }
      complaint = refusal;
    } catch (UncheckedIOException failure) {
      complaint =
          Shortage.behind(failure).filter(_ -> hasBegun).orElseThrow(() -> failure).refusal();
    }
    supervisor.enter(Phase.REPORTING);
    HuntResult result = result();
    try {
      save(() -> result);
    } catch (BadInputException unwritable) {
      complaint = complaint == null ? unwritable : complaint;
    }
    return result;
  }

  /** What stopped the search or its saving, such as a full disk. The result holds all the same. */
  public Optional<BadInputException> complaint() {
    return Optional.ofNullable(complaint);
  }

  /** A test of a suite must not eat into the others' shares. */
  private boolean owesPlainRun() {
    Duration time = isInSuite ? budget.elapsed() : settings.deadline().leftToDiagnose();
    return makesPlainRuns && triage.failureCount() == 0 && triage.plainRuns().isOwed(time);
  }

  private void runPlainly() {
    supervisor.enter(Phase.RUNNING_PLAINLY);
    triage.plainRuns().run(triage.symptoms());
    supervisor.enter(Phase.SEARCHING);
  }

  private void saveNewFailure() {
    if (checkpoints.isDue(triage.failureCount(), bench.proofs().size())) {
      hasUnsavedOrder = true;
      try {
        save(this::result);
      } catch (BadInputException _) {
        // The next save tells of it, once the failure has been explained.
      }
    }
    showProgress();
  }

  private boolean takeStep() {
    stop = stop == null ? reasonToStop().orElse(null) : stop;
    if (stop != null) {
      return false;
    }
    if (hasUnsavedOrder || checkpoints.isDue(triage.failureCount(), bench.proofs().size())) {
      hasUnsavedOrder = false;
      save(this::result);
    }
    if (!triage.constantHeapFaults().equals(testCases.tolerated())) {
      testCases.tolerate(triage.constantHeapFaults());
    }
    boolean isLast = budget.runsLeft(ownRuns() + jobs.running()) == 1;
    if (makesPlainRuns && (triage.plainRuns().takeTurn() || (isLast && owesPlainRun()))) {
      runPlainly();
    } else {
      tryNext();
    }
    if (triage.hasSeenInterference()) {
      jobs.reduceToOne();
    }
    return true;
  }

  private Optional<HuntResult.Stop> reasonToStop() {
    int left = testCases.candidatesLeft();
    if (supervisor.isInterrupted()) {
      return Optional.of(HuntResult.Stop.INTERRUPTED);
    }
    if (triage.leftover().isPresent()) {
      return Optional.of(HuntResult.Stop.LEFTOVER_STATE);
    }
    if (bench.mostThreads() == 1
        && !settings.isFuzzing()
        && triage.constantHeapFaults().equals(testCases.tolerated())) {
      return Optional.of(HuntResult.Stop.SINGLE_THREADED);
    }
    if (settings.stopsAtFirstFailure()
        && triage.caseCount() > 0
        && goal.isReached(namedFindings(), budget.isQuiet(ownRuns(), left, 1))) {
      return Optional.of(HuntResult.Stop.FAILURE_FOUND);
    }
    if (endsWhenQuiet && budget.isQuiet(ownRuns(), left, 1)) {
      return Optional.of(HuntResult.Stop.NOTHING_NEW);
    }
    return budget.stop(ownRuns() + jobs.running(), left);
  }

  /** Naming is slow, so a flood of races does not have it done again. */
  private List<Finding> namedFindings() {
    int news = triage.caseCount() + Math.min(bench.proofs().size(), MOST_RACES_WATCHED);
    if (news != namedAt) {
      Findings findings = triage.findings(modules, symbolizer);
      named =
          Stream.concat(findings.all().stream(), findings.timingAssumptions().stream()).toList();
      namedAt = news;
    }
    return named;
  }

  private long ownRuns() {
    return bench.runs() - checkpoints.earlierRuns();
  }

  private void tryNext() {
    TestCase test = testCases.next();
    Subject subject = test.subject();
    Trial trial = test.trial();
    Recording recording =
        (trial == null ? recordingShare.next(test.needsRecording()) : Recording.NOTHING)
            .with(extras(test));
    if (!recording.hasSteps()) {
      recording = recording.muting(scouting.sitesToMute(test.plan()));
    }
    TraceAnalysis analysis = recording.hasSteps() ? known.catalog().analyse(test.plan()) : null;
    CallCoverage.Run calls = known.calls().beginRun(checkpoints.campaign().calls());
    TraceSink sink =
        new RunSink(
            analysis == null ? TraceSink.NONE : analysis,
            calls,
            trial == null ? FeedbackSink.NONE : trial.sink());
    Duration usualLimit = subject.conditions.timeLimit();
    boolean isFirst = test.needsRecording() && test.plan().equals(base);
    Conditions conditions =
        Pacing.vary(subject.conditions, bench.runs())
            .withRecording(recording)
            .withTimeLimit(
                isFirst && isInSuite
                    ? budget.within(usualLimit)
                    : budget.withinOrSoonAfter(usualLimit))
            .guarding(triage.sitesToGuard());
    boolean hasCompany = jobs.runSideBySide();
    Outcome made = jobs.runBesideOthers(test.plan(), conditions, sink).orElse(null);
    if (made == null) {
      return;
    }
    Scouting.Run judged = scouting.settle(test.plan(), conditions, made);
    Outcome outcome = judged.outcome();
    recordingShare.charge(outcome.tally(), recording, analysis == null ? 0 : analysis.stepCount());
    Discoveries discoveries = analysis == null ? Discoveries.NONE : analysis.finish().near(focus);
    List<Meeting> newRaces =
        outcome.meetings().stream().filter(meeting -> announcedRaces.add(meeting.sites())).toList();
    Pace pace = conditions.pace();
    if (isFirst) {
      Pacing.Fit fit = new Pacing(bench, base, settings).fit(outcome, conditions);
      pace = fit.pace();
      subject.conditions = fit.conditions();
      outcome = fit.first();
    }
    subject.conditions = RunLimits.patientFor(outcome, settings, subject.conditions);
    boolean timedOut = outcome.ending() == Outcome.Ending.TIMED_OUT;
    boolean wasCutShort = timedOut && !conditions.timeLimit().equals(usualLimit);
    if (timedOut && !wasCutShort) {
      notes.countTimeout();
    }
    endings.note(outcome, wasCutShort);
    Sighting sighting =
        new Sighting(judged.plan(), outcome, bench.runs(), hasCompany, trial != null);
    bench.setConditions(subject.conditions.withPace(pace));
    checkRewriting(outcome);
    boolean isNewFailure = !wasCutShort && triage.examine(sighting, subject.baseline);
    newRaces.forEach(race -> triage.shrinkInputOf(race, test.plan()));
    triage.plainRuns().note(outcome);
    if (checker != null && (calls.newPairCount() > 0 || !newRaces.isEmpty() || isNewFailure)) {
      checker.check(bench, known.catalog(), outcome, subject.conditions);
    }
    learn(
        test,
        new Observation(
            test.plan(), outcome, discoveries, newRaces, calls.newGuidingPairs(), isNewFailure),
        calls.newPairCount());
  }

  private static Set<Recording.Extra> extras(TestCase test) {
    Set<Recording.Extra> extras = EnumSet.noneOf(Recording.Extra.class);
    Trial trial = test.trial();
    if (trial != null) {
      extras.addAll(trial.extras());
    }
    if (test.subject().search.countsCallsOf(test.plan())) {
      extras.add(Recording.Extra.CALLS);
    }
    return extras;
  }

  private void checkRewriting(Outcome outcome) {
    // A test that passes with no thread can give no finding, and must cost only one run.
    if (isInSuite
        && outcome.tally().threads() == 1
        && outcome.ending() == Outcome.Ending.EXITED
        && outcome.status() == 0) {
      return;
    }
    if (!isRewritingChecked
        && bench.repeatsRuns()
        && bench.modules().stream().anyMatch(LoadedModule::isPatched)) {
      isRewritingChecked = true;
      RewriteCheck.run(bench, outcome, budget.within(RunLimits.ofPlainRun(bench.conditions())))
          .ifPresent(notes::add);
    }
  }

  private void learn(TestCase test, Observation observation, int newCallPairs) {
    boolean hasNews = testCases.learn(test, observation, newCallPairs) || observation.hasNews();
    if (hasNews) {
      budget.noteNews(ownRuns());
    }
    if (hasNews || newCallPairs > 0) {
      newsAt = System.nanoTime();
      growth.add(
          new Exploration.Moment(
              checkpoints.earlierTime().plus(budget.elapsed()),
              bench.runs(),
              known.calls().pairCount(),
              testCases.branches(),
              bench.proofs().size()));
    }
  }

  private void afterRun() {
    if (hasBegun && checkpoints.isOverdue()) {
      save(this::result);
    }
    showProgress();
  }

  private void showProgress() {
    progress.accept(
        new Progress(
            bench.runs(),
            testCases.candidatesLeft(),
            bench.proofs().size(),
            triage.failureCount(),
            known.calls().pairCount(),
            testCases.inputCount(),
            testCases.branches(),
            newsAt));
  }

  private void save(Supplier<HuntResult> result) {
    checkpoints.save(
        result,
        testCases.state(sitting),
        triage.failureCount(),
        bench.proofs().size(),
        bench.modules());
  }

  /** Until the search has stopped by itself, a report says that it was interrupted. */
  private HuntResult result() {
    Findings findings = triage.findings(modules, symbolizer);
    CallGraph guide = known.calls().guide();
    return checkpoints.joined(
        new HuntResult(
                Objects.requireNonNullElse(stop, HuntResult.Stop.INTERRUPTED),
                findings.all(),
                findings.timingAssumptions(),
                known.catalog().funnel(known.calls().pairCount()),
                coverage(findings.raceCount()),
                new Exploration(
                    guide.generatedCount(),
                    guide.realisedCount(),
                    testCases.inputCount(),
                    testCases.branches(),
                    growth.moments()),
                notes.all(bench, triage, jobs))
            .withUntested(untested().orElse(null)));
  }

  private Optional<Untested> untested() {
    return stop == null
            || stop == HuntResult.Stop.INTERRUPTED
            || stop == HuntResult.Stop.LEFTOVER_STATE
        ? Optional.empty()
        : endings.untested(bench.mostThreads(), triage.failureCount() > 0, triage.unjudgedHang());
  }

  private HuntResult.Coverage coverage(int races) {
    List<LoadedModule> loaded =
        bench.modules().stream()
            .filter(module -> !LoadedModule.isInterposed(module.path()))
            .toList();
    return new HuntResult.Coverage(
        ownRuns(),
        bench.completeRuns(),
        budget.elapsed(),
        bench.mostThreads(),
        testCases.candidatesTried(),
        testCases.candidatesLeft(),
        races,
        loaded);
  }

  @Override
  public void close() {
    try (jobs) {
      symbolizer.close();
    }
  }
}

package dev.deadheat.campaign;

import dev.deadheat.analysis.calls.CallCoverage;
import dev.deadheat.analysis.calls.CallGraph;
import dev.deadheat.analysis.locks.FoundLocks;
import dev.deadheat.analysis.races.Catalog;
import dev.deadheat.analysis.races.Discoveries;
import dev.deadheat.analysis.races.TraceAnalysis;
import dev.deadheat.binary.Modules;
import dev.deadheat.binary.debuginfo.Symbolizer;
import dev.deadheat.binary.x86.BranchDependence;
import dev.deadheat.diagnosis.Goal;
import dev.deadheat.diagnosis.RunExecutor;
import dev.deadheat.diagnosis.RunRecord;
import dev.deadheat.diagnosis.RuntimeState;
import dev.deadheat.diagnosis.triage.Findings;
import dev.deadheat.diagnosis.triage.Triage;
import dev.deadheat.model.BadInputException;
import dev.deadheat.model.Phase;
import dev.deadheat.model.Shortage;
import dev.deadheat.model.Supervisor;
import dev.deadheat.model.finding.Exploration;
import dev.deadheat.model.finding.Finding;
import dev.deadheat.model.finding.HuntResult;
import dev.deadheat.model.finding.Progress;
import dev.deadheat.model.finding.SearchState;
import dev.deadheat.model.finding.Untested;
import dev.deadheat.model.plan.Pace;
import dev.deadheat.model.plan.Plan;
import dev.deadheat.model.plan.Policy;
import dev.deadheat.model.plan.Site;
import dev.deadheat.model.plan.SitePair;
import dev.deadheat.model.run.CallSink;
import dev.deadheat.model.run.FeedbackSink;
import dev.deadheat.model.run.LoadedModule;
import dev.deadheat.model.run.Outcome;
import dev.deadheat.model.run.RaceWitness;
import dev.deadheat.model.run.Recording;
import dev.deadheat.model.run.RunOptions;
import dev.deadheat.model.run.TraceSink;
import dev.deadheat.runner.Target;
import dev.deadheat.sanitizer.Checker;
import dev.deadheat.search.Observation;
import dev.deadheat.search.Search;
import dev.deadheat.search.SharedState;
import dev.deadheat.search.TriedOrders;
import dev.deadheat.search.inputs.Trial;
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
  private final RunEndings endings;
  private final Consumer<Progress> progress;
  private final Modules modules = new Modules();
  private final Symbolizer symbolizer;
  private final RecordingShare recordingShare;
  private final Set<SitePair> announcedRaces = new HashSet<>();
  private final SearchNotes notes = new SearchNotes();
  private final int part;
  private final SharedState known;
  private final Budget budget;
  private final Plan base;
  private final Jobs jobs;
  private final RunExecutor executor;
  private final HookElision hookElision;
  private final Triage triage;
  private final TestCases testCases;
  private final CoverageHistory growth;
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
    endings = new RunEndings(settings);
    this.progress = progress;
    SearchState earlier = checkpoints.campaign().earlierState();
    part = earlier.parts() + 1;
    known =
        new SharedState(
            new Catalog(
                new BranchDependence(modules)::feedsBranch, FoundLocks.in(modules, supervisor)),
            new CallCoverage(settings.strategy() == Search.Name.CALLS_INSENSITIVE),
            new TriedOrders(earlier.tried()),
            settings.shard());
    checkpoints.campaign().calls().replay(() -> known.calls().beginRun(CallSink.NONE));
    budget = new Budget(settings);
    recordingShare = new RecordingShare(target.repeatsRuns());
    // All shards and sittings make the same first run, and then go their own ways.
    base = Plan.of(Policy.calm(settings.seed()));
    long seed =
        settings.seed()
            + HashCommon.murmurHash3(
                (long) earlier.parts() << Integer.SIZE | settings.shard().index());
    jobs = new Jobs(target, twins);
    executor =
        new RunExecutor(jobs, RunLimits.first(settings), checkpoints.earlierRuns(), this::afterRun);
    executor.takeAsProvisional(new RuntimeState(modules)::holds);
    hookElision = new HookElision(executor, known.catalog().busySites());
    // Feedback needs every hook, and so do the strategies that are compared by their coverage.
    if (settings.isFuzzing()
        || !EnumSet.of(Search.Name.MIX, Search.Name.PAIRS, Search.Name.SAMPLE)
            .contains(settings.strategy())) {
      hookElision.end();
    }
    executor.limitTime(settings.deadline()::leftToDiagnose);
    triage =
        new Triage(
            executor,
            known.catalog(),
            base,
            seed,
            settings.expectedStatus(),
            supervisor,
            this::saveNewFailure);
    testCases = new TestCases(settings, known, base, seed, earlier);
    growth = new CoverageHistory(checkpoints.earlierExploration().growth());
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
    hookElision.end();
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
    } catch (RunExecutor.Interrupted _) {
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
    if (checkpoints.isDue(triage.failureCount(), executor.proofs().size())) {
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
    if (hasUnsavedOrder || checkpoints.isDue(triage.failureCount(), executor.proofs().size())) {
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
    if (executor.mostThreads() == 1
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
    int news = triage.caseCount() + Math.min(executor.proofs().size(), MOST_RACES_WATCHED);
    if (news != namedAt) {
      Findings findings = triage.findings(modules, symbolizer);
      named =
          Stream.concat(findings.all().stream(), findings.timingAssumptions().stream()).toList();
      namedAt = news;
    }
    return named;
  }

  private long ownRuns() {
    return executor.runs() - checkpoints.earlierRuns();
  }

  private void tryNext() {
    TestCase test = testCases.next();
    InputSearch inputSearch = test.inputSearch();
    Trial trial = test.trial();
    Recording recording =
        (trial == null ? recordingShare.next(test.needsRecording()) : Recording.NOTHING)
            .with(extras(test));
    if (!recording.hasSteps()) {
      recording = recording.eliding(hookElision.sitesToElide(test.plan()));
    }
    TraceAnalysis analysis = recording.hasSteps() ? known.catalog().analyse(test.plan()) : null;
    CallCoverage.Run calls = known.calls().beginRun(checkpoints.campaign().calls());
    TraceSink sink =
        new RunSink(
            analysis == null ? TraceSink.NONE : analysis,
            calls,
            trial == null ? FeedbackSink.NONE : trial.sink());
    Duration usualLimit = inputSearch.runOptions.timeLimit();
    boolean isFirst = test.needsRecording() && test.plan().equals(base);
    RunOptions runOptions =
        ClockTuning.vary(inputSearch.runOptions, executor.runs())
            .withRecording(recording)
            .withTimeLimit(
                isFirst && isInSuite
                    ? budget.within(usualLimit)
                    : budget.withinOrSoonAfter(usualLimit))
            .guarding(triage.sitesToGuard());
    boolean hasCompany = jobs.runSideBySide();
    Outcome made = jobs.runBesideOthers(test.plan(), runOptions, sink).orElse(null);
    if (made == null) {
      return;
    }
    HookElision.Run judged = hookElision.settle(test.plan(), runOptions, made);
    Outcome outcome = judged.outcome();
    recordingShare.charge(outcome.tally(), recording, analysis == null ? 0 : analysis.stepCount());
    Discoveries discoveries = analysis == null ? Discoveries.NONE : analysis.finish().near(focus);
    List<RaceWitness> newRaces =
        outcome.witnesses().stream()
            .filter(witness -> announcedRaces.add(witness.sites()))
            .toList();
    Pace pace = runOptions.pace();
    if (isFirst) {
      ClockTuning.Fit fit = new ClockTuning(executor, base, settings).fit(outcome, runOptions);
      pace = fit.pace();
      inputSearch.runOptions = fit.runOptions();
      outcome = fit.first();
    }
    inputSearch.runOptions = RunLimits.patientFor(outcome, settings, inputSearch.runOptions);
    boolean timedOut = outcome.ending() == Outcome.Ending.TIMED_OUT;
    boolean wasCutShort = timedOut && !runOptions.timeLimit().equals(usualLimit);
    if (timedOut && !wasCutShort) {
      notes.countTimeout();
    }
    endings.note(outcome, wasCutShort);
    RunRecord runRecord =
        new RunRecord(judged.plan(), outcome, executor.runs(), hasCompany, trial != null);
    executor.setOptions(inputSearch.runOptions.withPace(pace));
    checkRewriting(outcome);
    boolean isNewFailure = !wasCutShort && triage.examine(runRecord, inputSearch.baseline);
    newRaces.forEach(race -> triage.shrinkInputOf(race, test.plan()));
    triage.plainRuns().note(outcome);
    if (checker != null && (calls.newPairCount() > 0 || !newRaces.isEmpty() || isNewFailure)) {
      checker.check(executor, known.catalog(), outcome, inputSearch.runOptions);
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
    if (test.inputSearch().search.countsCallsOf(test.plan())) {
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
        && executor.repeatsRuns()
        && executor.modules().stream().anyMatch(LoadedModule::isPatched)) {
      isRewritingChecked = true;
      RewriteCheck.run(
              executor, outcome, budget.within(RunLimits.ofPlainRun(executor.runOptions())))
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
              executor.runs(),
              known.calls().pairCount(),
              testCases.branches(),
              executor.proofs().size()));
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
            executor.runs(),
            testCases.candidatesLeft(),
            executor.proofs().size(),
            triage.failureCount(),
            known.calls().pairCount(),
            testCases.inputCount(),
            testCases.branches(),
            newsAt));
  }

  private void save(Supplier<HuntResult> result) {
    checkpoints.save(
        result,
        testCases.state(part),
        triage.failureCount(),
        executor.proofs().size(),
        executor.modules());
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
                notes.all(executor, triage, jobs))
            .withUntested(untested().orElse(null)));
  }

  private Optional<Untested> untested() {
    return stop == null
            || stop == HuntResult.Stop.INTERRUPTED
            || stop == HuntResult.Stop.LEFTOVER_STATE
        ? Optional.empty()
        : endings.untested(
            executor.mostThreads(), triage.failureCount() > 0, triage.unjudgedHang());
  }

  private HuntResult.Coverage coverage(int races) {
    List<LoadedModule> loaded =
        executor.modules().stream()
            .filter(module -> !LoadedModule.isInterposed(module.path()))
            .toList();
    return new HuntResult.Coverage(
        ownRuns(),
        executor.completeRuns(),
        budget.elapsed(),
        executor.mostThreads(),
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

package dev.deadheat.campaign;

import dev.deadheat.analysis.calls.CallCoverage;
import dev.deadheat.analysis.races.Catalog;
import dev.deadheat.analysis.races.Discoveries;
import dev.deadheat.analysis.races.TraceAnalysis;
import dev.deadheat.diagnosis.RunExecutor;
import dev.deadheat.diagnosis.RunRecord;
import dev.deadheat.diagnosis.triage.Triage;
import dev.deadheat.model.plan.CallControl;
import dev.deadheat.model.plan.Pace;
import dev.deadheat.model.plan.Plan;
import dev.deadheat.model.plan.Site;
import dev.deadheat.model.plan.SitePair;
import dev.deadheat.model.run.FeedbackSink;
import dev.deadheat.model.run.Outcome;
import dev.deadheat.model.run.RaceWitness;
import dev.deadheat.model.run.Recording;
import dev.deadheat.model.run.RunOptions;
import dev.deadheat.model.run.TraceSink;
import dev.deadheat.sanitizer.Checker;
import dev.deadheat.search.Observation;
import dev.deadheat.search.inputs.Trial;
import java.time.Duration;
import java.util.EnumSet;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Runs one test case, has its outcome judged, and lets the search learn from it. */
final class TestCaseRunner {
  /** By then a race has mostly shown its harm, whose fix is also its own. */
  private static final int RUNS_BEFORE_A_FIX = 64;

  /** Enough to show whether a test's threads share memory. Its search records it again. */
  private static final Recording GLANCE = Recording.distinct(32);

  private final CampaignState state;
  private final Settings settings;
  private final RunExecutor executor;
  private final Triage triage;
  private final Catalog catalog;
  private final RecordingShare recordingShare;
  private final HookElision hookElision;
  private final Set<SitePair> announcedRaces = new HashSet<>();
  private Set<Site> focus = Set.of();
  private @Nullable Checker checker;
  private boolean isRewritingChecked;

  TestCaseRunner(CampaignState state) {
    this.state = state;
    settings = state.settings;
    executor = state.executor;
    triage = state.triage;
    catalog = state.known.catalog();
    recordingShare =
        new RecordingShare(executor.repeatsRuns(), state.checkpoints.launch().client() != null);
    hookElision = new HookElision(executor, catalog.busySites());
    // Feedback needs every hook, and so do the strategies that are compared by their coverage.
    if (settings.isFuzzing() || !settings.strategy().isOwn()) {
      hookElision.end();
    }
  }

  void focusOn(Set<Site> sites) {
    focus = sites;
  }

  void checkWith(Checker other) {
    checker = other;
    hookElision.end();
  }

  /** Returns whether the run showed anything new, if only a call pair. */
  boolean run(TestCase test, boolean isInSuite) {
    InputSearch inputSearch = test.inputSearch();
    Trial trial = test.trial();
    Plan plan = inputSearch.search.strategy().asRun(test.plan());
    Recording recording = isInSuite && settings.isFirstLook() ? GLANCE : recordingOf(test, plan);
    TraceAnalysis analysis =
        recording.hasSteps() && !plan.fixesOrder() ? catalog.analyse(test.plan()) : null;
    CallCoverage.Run calls = state.known.calls().beginRun(state.checkpoints.campaign().calls());
    TraceSink sink =
        new RunSink(
            analysis == null ? TraceSink.NONE : analysis,
            calls,
            trial == null ? FeedbackSink.NONE : trial.sink());
    Duration usualLimit = inputSearch.runOptions.timeLimit();
    boolean isFirst = test.needsRecording() && test.plan().equals(state.base);
    RunOptions runOptions =
        ClockTuning.vary(inputSearch.runOptions, executor.runs())
            .withRecording(recording)
            .withTimeLimit(
                isFirst && isInSuite
                    ? state.budget.within(usualLimit)
                    : state.budget.withinOrSoonAfter(usualLimit))
            .guarding(triage.sitesToGuard());
    boolean hasCompany = state.jobs.runSideBySide();
    Outcome made = state.jobs.runBesideOthers(plan, runOptions, sink).orElse(null);
    if (made == null) {
      return false;
    }

    HookElision.Run judged = hookElision.settle(plan, runOptions, made);
    Outcome outcome = judged.outcome();
    recordingShare.charge(
        outcome.tally(),
        analysis == null ? Recording.NOTHING : recording,
        analysis == null ? 0 : analysis.stepCount());
    Discoveries discoveries = analysis == null ? Discoveries.NONE : analysis.finish().near(focus);
    if (analysis != null) {
      recordingShare.noteResult(discoveries.hasNews());
    }
    List<RaceWitness> newRaces =
        outcome.witnesses().stream()
            .filter(witness -> witness.werePending() && announcedRaces.add(witness.sites()))
            .toList();

    Pace pace = runOptions.pace();
    if (isFirst) {
      ClockTuning.Fit fit =
          new ClockTuning(executor, state.base, settings).fit(outcome, runOptions);
      pace = fit.pace();
      inputSearch.runOptions = fit.runOptions();
      outcome = fit.first();
    }
    inputSearch.runOptions = RunLimits.patientFor(outcome, settings, inputSearch.runOptions);
    executor.setOptions(inputSearch.runOptions.withPace(pace));

    boolean wasCutShort = noteEnding(outcome, !runOptions.timeLimit().equals(usualLimit));
    RunRecord runRecord =
        new RunRecord(judged.plan(), outcome, executor.runs(), hasCompany, trial != null);
    // A first look that passes with nothing to tell must cost only its one run.
    boolean isMereLook = settings.isFirstLook() && outcome.witnesses().isEmpty();
    if (!(isInSuite && outcome.exitedWith(0) && (isMereLook || outcome.tally().threads() == 1))) {
      checkRewriting(outcome, isInSuite);
    }
    boolean isNewFailure = !wasCutShort && triage.examine(runRecord, inputSearch.usual);
    newRaces.forEach(race -> triage.shrinkInputOf(race, test.plan()));
    triage.explainWeakRaces(executor.runs() - RUNS_BEFORE_A_FIX);
    if (settings.isPass(outcome)) {
      triage.plainRuns().notePass(outcome.tally());
    }
    if (checker != null && (calls.newPairCount() > 0 || !newRaces.isEmpty() || isNewFailure)) {
      checker.check(executor, catalog, outcome, inputSearch.runOptions);
    }
    return learn(
        test,
        new Observation(
            test.plan(), outcome, discoveries, newRaces, calls.newGuidingPairs(), isNewFailure),
        calls.newPairCount());
  }

  private Recording recordingOf(TestCase test, Plan plan) {
    if (plan.fixesOrder()) {
      return plan.switches().isEmpty() ? Recording.everyStepFrom(0) : Recording.NOTHING;
    }
    Set<Recording.Extra> extras = EnumSet.noneOf(Recording.Extra.class);
    Trial trial = test.trial();
    if (trial != null) {
      extras.addAll(trial.extras());
    }
    boolean isNeeded =
        test.needsRecording() || test.inputSearch().search.proofs().isSurvey(test.plan());
    Recording recording = trial == null ? recordingShare.next(isNeeded) : Recording.NOTHING;
    Set<Site> elided =
        recording.hasSteps() || plan.followsOrders()
            ? Set.of()
            : hookElision.sitesToElide(test.plan());
    // To follow calls would be most of what an elided run costs beyond a plain one.
    boolean followsCalls =
        elided.isEmpty() || plan.policy().calls().kind() != CallControl.Kind.FREE;
    if (followsCalls && test.inputSearch().search.countsCallsOf(test.plan())) {
      extras.add(Recording.Extra.CALLS);
    }
    return recording.with(extras).eliding(elided);
  }

  /** Returns whether the budget cut the run short, so that its timeout says nothing. */
  private boolean noteEnding(Outcome outcome, boolean hadLessTime) {
    boolean timedOut = outcome.ending() == Outcome.Ending.TIMED_OUT;
    if (timedOut && !hadLessTime) {
      state.notes.countTimeout();
    }
    state.endings.note(outcome, timedOut && hadLessTime);
    return timedOut && hadLessTime;
  }

  private void checkRewriting(Outcome outcome, boolean isInSuite) {
    if (!isRewritingChecked
        && executor.repeatsRuns()
        && executor.modules().stream().anyMatch(module -> module.isPatched() && module.isOwn())) {
      isRewritingChecked = true;
      Duration plain = RunLimits.ofPlainRun(executor.runOptions());
      // The start of a test's program may have used up its share.
      Duration limit =
          isInSuite ? state.budget.withinOrSoonAfter(plain) : state.budget.within(plain);
      RewriteCheck.run(executor, outcome, limit).ifPresent(state.notes::add);
    }
  }

  private boolean learn(TestCase test, Observation observation, int newCallPairs) {
    boolean hasNews =
        state.testCases.learn(test, observation, newCallPairs) || observation.hasNews();
    if (hasNews) {
      state.budget.noteNews(state.ownRuns());
    }
    return hasNews || newCallPairs > 0;
  }
}

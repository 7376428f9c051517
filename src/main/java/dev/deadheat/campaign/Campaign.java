package dev.deadheat.campaign;

import dev.deadheat.analysis.Catalog;
import dev.deadheat.analysis.Discoveries;
import dev.deadheat.analysis.FoundLocks;
import dev.deadheat.analysis.TraceAnalysis;
import dev.deadheat.binary.BranchDependence;
import dev.deadheat.binary.Modules;
import dev.deadheat.binary.Symbolizer;
import dev.deadheat.diagnosis.Bench;
import dev.deadheat.diagnosis.Findings;
import dev.deadheat.diagnosis.Triage;
import dev.deadheat.model.Conditions;
import dev.deadheat.model.HuntResult;
import dev.deadheat.model.LoadedModule;
import dev.deadheat.model.Meeting;
import dev.deadheat.model.Outcome;
import dev.deadheat.model.Plan;
import dev.deadheat.model.Policy;
import dev.deadheat.model.Progress;
import dev.deadheat.model.Recording;
import dev.deadheat.model.Site;
import dev.deadheat.model.SitePair;
import dev.deadheat.model.TraceSink;
import dev.deadheat.search.Observation;
import dev.deadheat.search.Search;
import dev.deadheat.target.Target;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;

/** One search: proposes a plan, runs it, learns from it, and has failures explained. */
public final class Campaign {
  private final Settings settings;
  private final BooleanSupplier isInterrupted;
  private final Consumer<Progress> progress;
  private final Modules modules = new Modules();
  private final Catalog catalog =
      new Catalog(new BranchDependence(modules)::feedsBranch, FoundLocks.in(modules));
  private final RecordingShare recordingShare = new RecordingShare();
  private final Budget budget;
  private final Plan base;
  private final Bench bench;
  private final Search search;
  private final Triage triage;
  private final Set<SitePair> announcedRaces = new HashSet<>();
  private boolean isExamining;
  private boolean isRewritingChecked;
  private long timedOutRuns;
  private Optional<String> uncheckedRewriting = Optional.empty();

  public Campaign(
      Target target,
      Settings settings,
      BooleanSupplier isInterrupted,
      Consumer<Progress> progress) {
    this.settings = settings;
    this.isInterrupted = isInterrupted;
    this.progress = progress;
    budget = new Budget(settings);
    base = Plan.of(Policy.calm(settings.seed()));
    search =
        Search.of(settings.strategy(), catalog, settings.seed(), !settings.stopsAtFirstFailure());
    bench = new Bench(target, RunLimits.first(settings), this::showProgress);
    triage = new Triage(bench, catalog, base, settings.seed());
  }

  public HuntResult run() {
    HuntResult.Stop stop;
    try {
      stop = loop();
    } catch (Bench.Interrupted _) {
      stop = HuntResult.Stop.INTERRUPTED;
    }
    try (Symbolizer symbolizer = new Symbolizer(modules)) {
      Findings findings = triage.findings(modules, symbolizer);
      return new HuntResult(
          stop,
          findings.all(),
          findings.timingAssumptions(),
          catalog.funnel(),
          coverage(),
          notes());
    }
  }

  private HuntResult.Stop loop() {
    tryPlan(base);
    while (true) {
      Optional<HuntResult.Stop> stop = reasonToStop();
      if (stop.isPresent()) {
        return stop.get();
      }
      Set<Site> tolerated = triage.constantHeapFaults();
      if (tolerated.equals(bench.conditions().tolerated())) {
        tryPlan(
            search
                .strategy()
                .propose()
                .orElseGet(() -> Plan.of(Policy.calm(settings.seed() + bench.runs()))));
      } else {
        // Runs now get further, so the first is made again.
        bench.setConditions(RunLimits.first(settings).tolerating(tolerated));
        tryPlan(base);
      }
    }
  }

  private Optional<HuntResult.Stop> reasonToStop() {
    int left = search.pairs().candidatesLeft();
    if (isInterrupted.getAsBoolean()) {
      return Optional.of(HuntResult.Stop.INTERRUPTED);
    }
    if (triage.leftover().isPresent()) {
      return Optional.of(HuntResult.Stop.LEFTOVER_STATE);
    }
    if (bench.mostThreads() == 1
        && triage.constantHeapFaults().equals(bench.conditions().tolerated())) {
      return Optional.of(HuntResult.Stop.SINGLE_THREADED);
    }
    // A failure that comes in every run is seldom the rare one that the user is after.
    if (settings.stopsAtFirstFailure()
        && (triage.hasFailureThatNeedsAnOrder()
            || (triage.failureCount() > 0 && budget.isQuiet(bench.runs(), left, 1)))) {
      return Optional.of(HuntResult.Stop.FAILURE_FOUND);
    }
    return budget.stop(bench.runs(), left);
  }

  private void tryPlan(Plan plan) {
    boolean isBase = plan.equals(base);
    Recording recording = recordingShare.next(isBase);
    TraceAnalysis analysis = recording.equals(Recording.NOTHING) ? null : catalog.analyse(plan);
    Conditions usual = bench.conditions();
    Duration limit = budget.within(usual.timeLimit());
    Outcome outcome =
        bench.run(
            plan,
            usual.withRecording(recording).withTimeLimit(limit),
            analysis == null ? TraceSink.NONE : analysis);
    recordingShare.charge(outcome.tally(), recording, analysis == null ? 0 : analysis.stepCount());
    Discoveries discoveries = analysis == null ? Discoveries.NONE : analysis.finish();
    if (isBase) {
      bench.setConditions(RunLimits.after(outcome, settings, usual.tolerated()));
    }
    boolean timedOut = outcome.ending() == Outcome.Ending.TIMED_OUT;
    boolean wasCutShort = timedOut && !limit.equals(usual.timeLimit());
    timedOutRuns += timedOut && !wasCutShort ? 1 : 0;
    List<Meeting> newRaces =
        outcome.meetings().stream().filter(meeting -> announcedRaces.add(meeting.sites())).toList();
    long runNumber = bench.runs();
    if (!isRewritingChecked && bench.modules().stream().anyMatch(LoadedModule::isPatched)) {
      isRewritingChecked = true;
      uncheckedRewriting =
          RewriteCheck.run(bench, outcome, budget.within(RunLimits.ofPlainRun(bench.conditions())));
    }
    isExamining = true;
    boolean isNewFailure = !wasCutShort && triage.examine(plan, outcome, runNumber);
    isExamining = false;
    Observation observation = new Observation(plan, outcome, discoveries, newRaces, isNewFailure);
    search.strategy().learn(observation);
    if (observation.hasNews()) {
      budget.noteNews(bench.runs());
    }
  }

  private void showProgress() {
    progress.accept(
        new Progress(
            bench.runs(),
            search.pairs().candidatesLeft(),
            bench.proofs().size(),
            triage.failureCount(),
            isExamining));
  }

  private HuntResult.Coverage coverage() {
    List<LoadedModule> loaded =
        bench.modules().stream()
            .filter(module -> !LoadedModule.isInterposed(module.path()))
            .toList();
    return new HuntResult.Coverage(
        bench.runs(),
        bench.completeRuns(),
        budget.elapsed(),
        bench.mostThreads(),
        search.pairs().candidatesTried(),
        search.pairs().candidatesLeft(),
        bench.proofs().size(),
        loaded);
  }

  private List<String> notes() {
    List<String> notes = new ArrayList<>(bench.blindSpots());
    uncheckedRewriting.ifPresent(notes::add);
    triage
        .leftover()
        .ifPresent(
            symptom ->
                notes.add(
                    "The order of the first run now fails every time, with "
                        + symptom
                        + ", so the cause is something that an earlier run left behind, such as a"
                        + " file. Keep such files in $TMPDIR, which each run gets fresh, or remove"
                        + " them with --reset CMD."));
    if (timedOutRuns > 0 && bench.completeRuns() == 0) {
      notes.add(
          "No run reached the program's end: each was stopped at its time limit. If the program"
              + " only needs longer, raise --run-limit.");
    } else if (timedOutRuns > 0) {
      notes.add("Runs stopped at their time limit: " + timedOutRuns + ".");
    }
    return notes;
  }
}

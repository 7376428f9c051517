package dev.deadheat.campaign;

import dev.deadheat.analysis.calls.CallCoverage;
import dev.deadheat.analysis.locks.FoundLocks;
import dev.deadheat.analysis.races.Catalog;
import dev.deadheat.binary.Modules;
import dev.deadheat.binary.RustLibrary;
import dev.deadheat.binary.debuginfo.Symbolizer;
import dev.deadheat.binary.x86.BranchDependence;
import dev.deadheat.diagnosis.RunExecutor;
import dev.deadheat.diagnosis.RuntimeState;
import dev.deadheat.diagnosis.orders.ProgramFacts;
import dev.deadheat.diagnosis.triage.Findings;
import dev.deadheat.diagnosis.triage.Triage;
import dev.deadheat.model.Supervisor;
import dev.deadheat.model.finding.CompletedOrders;
import dev.deadheat.model.finding.HuntResult;
import dev.deadheat.model.finding.SearchState;
import dev.deadheat.model.plan.Plan;
import dev.deadheat.model.plan.Policy;
import dev.deadheat.model.run.CallSink;
import dev.deadheat.search.Search;
import dev.deadheat.search.SharedState;
import dev.deadheat.search.TriedOrders;
import it.unimi.dsi.fastutil.HashCommon;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** What the parts of one campaign share. The lock of {@link Jobs} guards all of it. */
final class CampaignState implements AutoCloseable {
  final Settings settings;
  final Checkpoints checkpoints;
  final Supervisor supervisor;
  final Modules modules = new Modules();
  final Symbolizer symbolizer;
  final SearchNotes notes = new SearchNotes();
  final RunEndings endings;
  final SharedState known;
  final Budget budget;

  /** The plan of the first run, which is the same in all shards and resumed parts. */
  final Plan base;

  final Jobs jobs;
  final RunExecutor executor;
  final Triage triage;
  final TestCases testCases;

  /** Null until the search has stopped. */
  HuntResult.@Nullable Stop stop;

  CampaignState(
      Jobs jobs,
      Settings settings,
      Checkpoints checkpoints,
      Supervisor supervisor,
      Runnable afterRun,
      Runnable afterNewFailure) {
    this.jobs = jobs;
    this.settings = settings;
    this.checkpoints = checkpoints;
    this.supervisor = supervisor;
    symbolizer = new Symbolizer(modules, supervisor::mustStop);
    endings = new RunEndings(settings, !jobs.repeatsRuns());
    SearchState earlier = checkpoints.campaign().earlierState();
    RuntimeState runtime = new RuntimeState(modules);
    known =
        new SharedState(
            new Catalog(
                new BranchDependence(modules)::feedsBranch, FoundLocks.in(modules, supervisor)),
            new CallCoverage(settings.strategy() == Search.Name.CALLS_INSENSITIVE),
            new TriedOrders(earlier.tried()),
            settings.shard(),
            runtime::owns);
    RustLibrary rust = new RustLibrary(modules);
    known.catalog().placeStepsBy(rust::placeOf);
    known.catalog().measureRemotenessBy(new Remoteness(jobs, rust));
    checkpoints.campaign().calls().replay(() -> known.calls().beginRun(CallSink.NONE));
    budget = new Budget(settings);
    base = Plan.of(Policy.nonPreemptive(settings.seed()));
    long seed =
        settings.seed()
            + HashCommon.murmurHash3(
                (long) earlier.parts() << Integer.SIZE | settings.shard().index());
    executor =
        new RunExecutor(jobs, RunLimits.first(settings), checkpoints.earlierRuns(), afterRun);
    executor.takeAsProvisional(runtime::holds);
    executor.limitTime(settings.deadline()::leftToDiagnose);
    triage =
        new Triage(
            executor,
            known.catalog(),
            new ProgramFacts(symbolizer::frames, runtime::owns),
            base,
            seed,
            settings.expectedStatus(),
            supervisor,
            afterNewFailure);
    testCases = new TestCases(settings, known, base, seed, earlier, !jobs.repeatsRuns());
    // When a client's requests come is no decision of a run.
    if (checkpoints.launch().client() != null) {
      testCases.soleSearch().ifPresent(search -> search.exhaustive().end());
    }
  }

  /** Without those made before a resume. */
  long ownRuns() {
    return executor.runs() - checkpoints.earlierRuns();
  }

  /** Empty if the program does something that no run shows, or a run may have been disturbed. */
  Optional<CompletedOrders> completedOrders() {
    return testCases
        .soleSearch()
        .flatMap(search -> search.exhaustive().completed())
        .filter(
            _ ->
                executor.blindSpots().isEmpty()
                    && !jobs.wereReduced()
                    && testCases.tolerated().isEmpty()
                    && !triage.plainRuns().hasUnexplainedFailure(triage.symptoms()));
  }

  int raceCount() {
    return executor.proofs().size();
  }

  Findings findings() {
    return triage.findings(modules, symbolizer);
  }

  /** Whether a heap fault has proved to come in every run, and runs do not yet go on past it. */
  boolean hasNewConstantHeapFault() {
    return !triage.constantHeapFaults().equals(testCases.tolerated());
  }

  @Override
  public void close() {
    try (jobs) {
      symbolizer.close();
    }
  }
}

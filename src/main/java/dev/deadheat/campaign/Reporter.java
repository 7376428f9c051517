package dev.deadheat.campaign;

import dev.deadheat.analysis.calls.CallGraph;
import dev.deadheat.diagnosis.triage.Findings;
import dev.deadheat.model.BadInputException;
import dev.deadheat.model.MemoryModel;
import dev.deadheat.model.finding.Exploration;
import dev.deadheat.model.finding.HuntResult;
import dev.deadheat.model.finding.Progress;
import dev.deadheat.model.finding.Untested;
import dev.deadheat.model.launch.Launch;
import dev.deadheat.model.run.LoadedModule;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Supplier;

/** Tells how far a campaign has come: as progress, as a result, and in its checkpoints. */
final class Reporter {
  private final CampaignState state;
  private final Checkpoints checkpoints;
  private final Consumer<Progress> progress;
  private final CoverageHistory growth;
  private final int part;
  private long grewAt = System.nanoTime();
  private boolean hasUnsavedOrder;

  Reporter(CampaignState state, Consumer<Progress> progress) {
    this.state = state;
    this.progress = progress;
    checkpoints = state.checkpoints;
    part = checkpoints.campaign().earlierState().parts() + 1;
    growth = new CoverageHistory(checkpoints.earlierExploration().growth());
  }

  void noteGrowth() {
    grewAt = System.nanoTime();
    growth.add(
        new Exploration.Moment(
            checkpoints.earlierTime().plus(state.budget.elapsed()),
            state.executor.runs(),
            state.known.calls().pairCount(),
            state.testCases.branches(),
            state.raceCount()));
  }

  void showProgress() {
    progress.accept(
        new Progress(
            state.executor.runs(),
            state.testCases.candidatesLeft(),
            state.raceCount(),
            state.triage.failureCount(),
            state.known.calls().pairCount(),
            state.testCases.inputCount(),
            state.testCases.branches(),
            grewAt));
  }

  /** For a failure that is confirmed and not yet shrunk, which must not be lost meanwhile. */
  void saveNewFailure() {
    if (isSaveDue()) {
      hasUnsavedOrder = true;
      try {
        save(this::result);
      } catch (BadInputException _) {
        // The next save tells of it, once the failure has been explained.
      }
    }
    showProgress();
  }

  void saveIfDue() {
    if (hasUnsavedOrder || isSaveDue()) {
      hasUnsavedOrder = false;
      save(this::result);
    }
  }

  void saveIfOverdue() {
    if (checkpoints.isOverdue()) {
      save(this::result);
    }
  }

  private boolean isSaveDue() {
    return checkpoints.isDue(state.triage.failureCount(), state.raceCount());
  }

  void save(Supplier<HuntResult> result) {
    checkpoints.save(
        result,
        state.testCases.state(part),
        state.triage.failureCount(),
        state.raceCount(),
        state.executor.modules());
  }

  /** Until the search has stopped by itself, a report says that it was interrupted. */
  HuntResult result() {
    HuntResult.Stop stop = Objects.requireNonNullElse(state.stop, HuntResult.Stop.INTERRUPTED);
    // A last plain run may have shown what no order did.
    if (stop == HuntResult.Stop.EXHAUSTED && state.completedOrders().isEmpty()) {
      stop = HuntResult.Stop.NOTHING_NEW;
    }
    Findings findings = state.findings();
    CallGraph guide = state.known.calls().guide();
    return checkpoints.joined(
        new HuntResult(
            stop,
            findings.all(),
            findings.timingAssumptions(),
            state.known.catalog().funnel(state.known.calls().pairCount()),
            coverage(findings.raceCount()),
            new Exploration(
                guide.generatedCount(),
                guide.realisedCount(),
                state.testCases.inputCount(),
                state.testCases.branches(),
                growth.moments(),
                state.completedOrders().map(orders -> orders.within(scope())).orElse(null)),
            state.notes.all(state.executor, state.triage, state.jobs, state.settings.memoryModel()),
            List.of(),
            untested(stop).orElse(null)));
  }

  private String scope() {
    Launch launch = checkpoints.launch();
    boolean isSequential =
        state.settings.memoryModel() == MemoryModel.SC
            || state.executor.modules().stream()
                .anyMatch(module -> module.isPatched() && module.isOwn());
    return "with %s and %s standard input, under %s"
        .formatted(
            launch.command().size() > 1 ? "these arguments" : "no arguments",
            launch.input() == null ? "no" : "this",
            isSequential
                ? "sequential consistency"
                : "C++20's memory model without load buffering or early stores");
  }

  private Optional<Untested> untested(HuntResult.Stop stop) {
    return stop == HuntResult.Stop.INTERRUPTED || stop == HuntResult.Stop.LEFTOVER_STATE
        ? Optional.empty()
        : state.endings.untested(
            state.executor.mostThreads(),
            state.triage.failureCount() > 0,
            state.triage.unjudgedHang());
  }

  private HuntResult.Coverage coverage(int races) {
    List<LoadedModule> loaded =
        state.executor.modules().stream()
            .filter(module -> !LoadedModule.isInterposed(module.path()))
            .toList();
    return new HuntResult.Coverage(
        state.ownRuns(),
        state.executor.completeRuns(),
        state.budget.elapsed(),
        state.executor.mostThreads(),
        state.testCases.candidatesTried(),
        state.testCases.candidatesLeft(),
        races,
        loaded);
  }
}

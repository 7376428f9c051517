package dev.deadheat.store;

import static dev.deadheat.store.Json.map;
import static dev.deadheat.store.Json.required;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.deadheat.model.finding.Assessment;
import dev.deadheat.model.finding.CompletedOrders;
import dev.deadheat.model.finding.Exploration;
import dev.deadheat.model.finding.FailOn;
import dev.deadheat.model.finding.Finding;
import dev.deadheat.model.finding.Funnel;
import dev.deadheat.model.finding.HuntResult;
import dev.deadheat.model.finding.HuntedTest;
import dev.deadheat.model.finding.Schedule;
import dev.deadheat.model.finding.TsanVerdict;
import dev.deadheat.model.finding.Untested;
import dev.deadheat.model.run.LoadedModule;
import dev.deadheat.store.JsonBinding.Defaulted;
import dev.deadheat.store.JsonBinding.Omissible;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * report.json. docs/formats.md describes it. The fields from "suppressed" on say which findings
 * count, and are added when the search ends.
 */
record ReportJson(
    int format,
    List<String> command,
    long seed,
    HuntResult.Stop stop,
    StatsJson stats,
    @Defaulted List<LoadedModule> modules,
    @Omissible @Nullable Untested untested,
    @Omissible @Nullable CompletedOrders ordersRun,
    List<String> notes,
    List<FindingJson> findings,
    List<FindingJson> timingAssumptions,
    @Omissible List<HuntedTest> tests,
    @Defaulted List<Exploration.Moment> growth,
    @Omissible @Nullable Integer mergedSearches,
    @Omissible @Nullable List<FindingJson> suppressed,
    @Omissible @Nullable Boolean hasBaseline,
    @Omissible @Nullable List<String> failOn,
    @Omissible List<WarningJson> tsanWarnings) {
  static final int FORMAT = 1;

  record StatsJson(
      long runs,
      long completeRuns,
      Duration milliseconds,
      int threads,
      int accessPairs,
      int afterLockset,
      int rootPairs,
      int checkPairs,
      int deepPairs,
      int callPairs,
      @Defaulted long generatedCallPairs,
      @Defaulted long realisedCallPairs,
      @Defaulted int inputs,
      @Defaulted int branches,
      @Defaulted int foundLocks,
      int candidatesTried,
      int candidatesLeft,
      int racesProved,
      @Omissible @Nullable Integer suppressed) {

    static StatsJson of(HuntResult result, @Nullable Integer suppressed) {
      HuntResult.Coverage coverage = result.coverage();
      Funnel funnel = result.funnel();
      Exploration exploration = result.exploration();
      return new StatsJson(
          coverage.runs(),
          coverage.completeRuns(),
          coverage.elapsed(),
          coverage.mostThreads(),
          funnel.accessPairs(),
          funnel.afterLockset(),
          funnel.rootPairs(),
          funnel.checkPairs(),
          funnel.deepPairs(),
          funnel.callPairs(),
          exploration.generatedCallPairs(),
          exploration.realisedCallPairs(),
          exploration.inputs(),
          exploration.branches(),
          funnel.foundLocks(),
          coverage.candidatesTried(),
          coverage.candidatesLeft(),
          coverage.racesProved(),
          suppressed);
    }

    Funnel toFunnel() {
      return new Funnel(
          accessPairs, afterLockset, rootPairs, checkPairs, deepPairs, callPairs, foundLocks);
    }

    HuntResult.Coverage toCoverage(List<LoadedModule> modules) {
      return new HuntResult.Coverage(
          runs,
          completeRuns,
          milliseconds,
          threads,
          candidatesTried,
          candidatesLeft,
          racesProved,
          modules);
    }

    Exploration toExploration(List<Exploration.Moment> growth) {
      return new Exploration(generatedCallPairs, realisedCallPairs, inputs, branches, growth, null);
    }
  }

  record WarningJson(
      long logLine,
      int times,
      String kind,
      List<String> places,
      TsanVerdict.Fate verdict,
      @Nullable String finding,
      String remark,
      @Nullable Path schedule) {
    static WarningJson of(TsanVerdict it, Map<String, Path> schedules) {
      return new WarningJson(
          it.logLine(),
          it.times(),
          it.kind(),
          it.places(),
          it.fate(),
          it.finding(),
          it.remark(),
          it.finding() == null ? null : schedules.get(it.finding()));
    }

    TsanVerdict toModel() {
      return new TsanVerdict(logLine, times, kind, places, verdict, finding, remark);
    }
  }

  /**
   * {@code schedules} holds each finding's, by id and relative to the report. The assessment is
   * null until the search has ended.
   */
  static ReportJson of(
      ReportFile report, Map<String, Path> schedules, @Nullable Assessment assessment) {
    HuntResult result = report.result();
    Assessment rules = requireNonNullElse(assessment, Assessment.NONE);
    Function<Finding, FindingJson> entry =
        finding -> FindingJson.of(finding, requireNonNull(schedules.get(finding.id())), rules);
    Predicate<Finding> isHidden = finding -> rules.suppressedBy().containsKey(finding.id());
    List<FindingJson> suppressed =
        result.everyFinding().stream().filter(isHidden).map(entry).toList();
    return new ReportJson(
        FORMAT,
        report.command(),
        report.seed(),
        result.stop(),
        StatsJson.of(result, assessment == null ? null : suppressed.size()),
        result.coverage().modules(),
        result.untested(),
        result.exploration().completed(),
        result.notes(),
        result.findings().stream().filter(isHidden.negate()).map(entry).toList(),
        result.timingAssumptions().stream().filter(isHidden.negate()).map(entry).toList(),
        result.tests(),
        result.exploration().growth(),
        report.mergedSearches(),
        assessment == null ? null : suppressed,
        assessment == null ? null : rules.inBaseline() != null,
        assessment == null ? null : rules.failOn().words(),
        map(rules.warnings(), warning -> WarningJson.of(warning, schedules)));
  }

  List<FindingJson> everyFinding() {
    return Stream.of(findings, timingAssumptions, hidden()).flatMap(List::stream).toList();
  }

  private List<FindingJson> hidden() {
    return suppressed == null ? List.of() : suppressed;
  }

  /** {@code schedules} holds each finding's, by id. */
  HuntResult toResult(Map<String, Schedule> schedules) {
    Function<FindingJson, Finding> finding =
        it -> it.toModel(requireNonNull(schedules.get(it.id())).replay());
    List<Finding> hidden = map(hidden(), finding);
    return new HuntResult(
        stop,
        joined(map(findings, finding), hidden.stream().filter(it -> !it.isTimingAssumption())),
        joined(
            map(timingAssumptions, finding), hidden.stream().filter(Finding::isTimingAssumption)),
        stats.toFunnel(),
        stats.toCoverage(modules),
        stats.toExploration(growth).having(ordersRun),
        notes,
        tests,
        untested);
  }

  /** The suppressed ones take their places again, since other suppressions may now apply. */
  private static List<Finding> joined(List<Finding> listed, Stream<Finding> suppressed) {
    List<Finding> all = new ArrayList<>(listed);
    if (all.addAll(suppressed.toList())) {
      all.sort(Finding.BY_SEVERITY);
    }
    return List.copyOf(all);
  }

  Assessment toAssessment() {
    Map<String, List<String>> suppressedBy = new HashMap<>();
    hidden().forEach(it -> suppressedBy.put(it.id(), required(it.suppressedBy(), "suppressedBy")));
    Set<String> known =
        everyFinding().stream()
            .filter(it -> Boolean.TRUE.equals(it.inBaseline()))
            .map(FindingJson::id)
            .collect(Collectors.toSet());
    return new Assessment(
        suppressedBy,
        Boolean.TRUE.equals(hasBaseline) ? known : null,
        failOn == null ? FailOn.FINDINGS : new FailOn(failOn),
        map(tsanWarnings, WarningJson::toModel));
  }
}

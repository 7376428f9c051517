package dev.deadheat.store;

import dev.deadheat.model.finding.Assessment;
import dev.deadheat.model.finding.CompletedOrders;
import dev.deadheat.model.finding.Exploration;
import dev.deadheat.model.finding.FailOn;
import dev.deadheat.model.finding.Finding;
import dev.deadheat.model.finding.Frame;
import dev.deadheat.model.finding.Funnel;
import dev.deadheat.model.finding.HuntResult;
import dev.deadheat.model.finding.Race;
import dev.deadheat.model.finding.TsanVerdict;
import dev.deadheat.model.finding.Untested;
import dev.deadheat.model.identity.Identity;
import dev.deadheat.model.identity.SharedIds;
import dev.deadheat.model.run.LoadedModule;
import java.time.Duration;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BinaryOperator;
import java.util.function.Function;
import java.util.function.ToIntFunction;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Makes one result of several searches. docs/machines.md gives the rules. */
public final class Merging {
  /** The first that any search had is the whole's: those that say "nothing was tested" are last. */
  private static final List<HuntResult.Stop> STOPS =
      List.of(
          HuntResult.Stop.INTERRUPTED,
          HuntResult.Stop.BUDGET_SPENT,
          HuntResult.Stop.FAILURE_FOUND,
          HuntResult.Stop.NOTHING_NEW,
          HuntResult.Stop.EXHAUSTED,
          HuntResult.Stop.LEFTOVER_STATE,
          HuntResult.Stop.SINGLE_THREADED);

  private static final Comparator<Finding> BEST_EXPLAINED_FIRST =
      Comparator.comparing(Finding::effect)
          .thenComparing(Finding::isUnsure)
          .thenComparingDouble(finding -> -failingShare(finding))
          .thenComparing(finding -> finding.races().isEmpty())
          .thenComparingInt(Merging::storyLength)
          .thenComparingInt(finding -> -finding.races().size());

  private static final Pattern COUNTING_NOTE = Pattern.compile("(.*: )(\\d{1,15})\\.");

  /** One side of a race, wherever its module was kept. The frame tells two builds apart. */
  private record Access(String moduleName, long offset, List<Frame> innermost) {
    static Access of(Race.Side side) {
      return new Access(
          LoadedModule.fileName(side.site().module()),
          side.site().offset(),
          side.activity().stack().stream().limit(1).map(frame -> frame.in(null)).toList());
    }
  }

  private Merging() {}

  /**
   * Merges at least one result. Each finding is the very object that one of them holds; of equally
   * good ones, the earliest's.
   */
  public static HuntResult of(List<HuntResult> results) {
    List<Finding> best = bestOfEachId(results, HuntResult::findings);
    List<Finding> failures = best.stream().filter(finding -> finding.harm() != null).toList();
    Set<Set<Access>> explained = racesOf(failures);
    List<Finding> findings =
        best.stream()
            .filter(each -> each.harm() != null || !explained.containsAll(racesOf(List.of(each))))
            .sorted(Finding.BY_SEVERITY)
            .toList();
    List<Finding> timingAssumptions =
        bestOfEachId(results, HuntResult::timingAssumptions).stream()
            .filter(timing -> best.stream().noneMatch(finding -> areAlike(timing, finding)))
            .toList();
    return new HuntResult(
        results.stream()
            .map(HuntResult::stop)
            .min(Comparator.comparingInt(STOPS::indexOf))
            .orElseThrow(),
        findings,
        timingAssumptions,
        funnel(results.stream().map(HuntResult::funnel).toList()),
        coverage(results.stream().map(HuntResult::coverage).toList(), racesOf(findings).size()),
        exploration(results),
        notes(results),
        results.stream().flatMap(result -> result.tests().stream()).toList(),
        untested(results));
  }

  /** A warning that several searches started from keeps its worst fate. */
  static Assessment ofAssessments(List<Assessment> all, Set<String> inBaseline) {
    Map<String, List<String>> suppressedBy = new HashMap<>();
    Map<List<Object>, TsanVerdict> warnings = new LinkedHashMap<>();
    for (Assessment each : all) {
      suppressedBy.putAll(each.suppressedBy());
      for (TsanVerdict warning : each.warnings()) {
        warnings.merge(
            List.of(warning.logLine(), warning.places()),
            warning,
            BinaryOperator.minBy(Comparator.comparing(TsanVerdict::fate)));
      }
    }
    return new Assessment(
        suppressedBy,
        all.stream().anyMatch(each -> each.inBaseline() != null) ? inBaseline : null,
        new FailOn(
            all.stream().flatMap(each -> each.failOn().words().stream()).distinct().toList()),
        List.copyOf(warnings.values()));
  }

  /** One part that has tested the program is enough, unless another may have met a hang. */
  private static @Nullable Untested untested(List<HuntResult> results) {
    boolean hasTested = results.stream().anyMatch(HuntResult::hasTested);
    return results.stream()
        .flatMap(result -> Stream.ofNullable(result.untested()))
        .filter(why -> !hasTested || why.cause() == Untested.Cause.UNJUDGED_HANG)
        .max(Comparator.comparing(Untested::cause))
        .orElse(null);
  }

  /** Merges two searches of one build. A bug keeps the id that the earlier one gave it. */
  public static HuntResult ofResumed(HuntResult earlier, HuntResult now) {
    SharedIds<Boolean> ids = new SharedIds<>((_, _) -> true);
    List<HuntResult> results =
        List.of(
            earlier.withEachFinding(finding -> finding.named(ids.of(finding, 0, true))),
            now.withEachFinding(finding -> finding.named(ids.of(finding, 1, true))));
    return withAllRaces(of(results), results);
  }

  /** So that the merged result, as a baseline, knows each race that one of its parts knew. */
  static HuntResult withAllRaces(HuntResult merged, List<HuntResult> parts) {
    Map<String, Identity> all = new HashMap<>();
    for (Finding finding : parts.stream().flatMap(part -> part.findings().stream()).toList()) {
      all.merge(finding.id(), Identity.of(finding), Identity::withRacesOf);
    }
    return merged.withEachFinding(
        finding -> {
          Identity own = finding.identity();
          return own == null
              ? finding
              : finding.identifiedBy(own.withRacesOf(all.getOrDefault(finding.id(), own)));
        });
  }

  private static List<Finding> bestOfEachId(
      List<HuntResult> results, Function<HuntResult, List<Finding>> kind) {
    Map<String, Finding> best = new LinkedHashMap<>();
    for (HuntResult result : results) {
      for (Finding finding : kind.apply(result)) {
        best.merge(finding.id(), finding, BinaryOperator.minBy(BEST_EXPLAINED_FIRST));
      }
    }
    return List.copyOf(best.values());
  }

  private static double failingShare(Finding finding) {
    Finding.Harm harm = finding.harm();
    return harm == null || harm.story().rate().runs() == 0 ? -1 : harm.story().rate().share();
  }

  private static int storyLength(Finding finding) {
    Finding.Harm harm = finding.harm();
    if (harm == null || (harm.story().steps().isEmpty() && !harm.story().needsNoOrder())) {
      return Integer.MAX_VALUE;
    }
    return harm.story().steps().size();
  }

  private static Set<Set<Access>> racesOf(List<Finding> findings) {
    return findings.stream()
        .flatMap(finding -> finding.races().stream())
        .map(race -> race.sides().stream().map(Access::of).collect(Collectors.toSet()))
        .collect(Collectors.toSet());
  }

  private static boolean areAlike(Finding timing, Finding finding) {
    return timing.id().equals(finding.id())
        || timing.replay().symptom().resembles(finding.replay().symptom())
        || (timing.effect() == finding.effect() && timing.summary().equals(finding.summary()));
  }

  private static Funnel funnel(List<Funnel> all) {
    return new Funnel(
        largest(all, Funnel::accessPairs),
        largest(all, Funnel::afterLockset),
        largest(all, Funnel::rootPairs),
        largest(all, Funnel::checkPairs),
        largest(all, Funnel::deepPairs),
        largest(all, Funnel::callPairs),
        largest(all, Funnel::foundLocks));
  }

  private static HuntResult.Coverage coverage(List<HuntResult.Coverage> all, int racesListed) {
    BinaryOperator<LoadedModule> betterSeen =
        BinaryOperator.maxBy(Comparator.comparingDouble(LoadedModule::seenShare));
    Map<String, LoadedModule> modules = new LinkedHashMap<>();
    all.stream()
        .flatMap(coverage -> coverage.modules().stream())
        .forEach(module -> modules.merge(module.fileName(), module, betterSeen));
    return new HuntResult.Coverage(
        all.stream().mapToLong(HuntResult.Coverage::runs).sum(),
        all.stream().mapToLong(HuntResult.Coverage::completeRuns).sum(),
        all.stream().map(HuntResult.Coverage::elapsed).reduce(Duration.ZERO, Duration::plus),
        largest(all, HuntResult.Coverage::mostThreads),
        largest(all, HuntResult.Coverage::candidatesTried),
        largest(all, HuntResult.Coverage::candidatesLeft),
        Math.max(racesListed, largest(all, HuntResult.Coverage::racesProved)),
        List.copyOf(modules.values()));
  }

  /** The growth is that of the search that covered most. */
  private static Exploration exploration(List<HuntResult> results) {
    List<Exploration> all = results.stream().map(HuntResult::exploration).toList();
    return new Exploration(
        all.stream().mapToLong(Exploration::generatedCallPairs).max().orElseThrow(),
        all.stream().mapToLong(Exploration::realisedCallPairs).max().orElseThrow(),
        largest(all, Exploration::inputs),
        largest(all, Exploration::branches),
        Collections.max(results, Comparator.comparingInt(result -> result.funnel().callPairs()))
            .exploration()
            .growth(),
        all.stream()
            .flatMap(each -> Stream.ofNullable(each.completed()))
            .max(
                Comparator.comparing(
                    CompletedOrders::preemptions,
                    Comparator.nullsLast(Comparator.<Integer>naturalOrder())))
            .orElse(null));
  }

  /** Each note once. Those that differ only in a closing count become one, with the sum. */
  private static List<String> notes(List<HuntResult> results) {
    Map<String, Long> counts = new HashMap<>();
    Set<String> notes = new LinkedHashSet<>();
    for (String note : results.stream().flatMap(result -> result.notes().stream()).toList()) {
      Matcher counting = COUNTING_NOTE.matcher(note);
      if (counting.matches()) {
        counts.merge(counting.group(1), Long.parseLong(counting.group(2)), Long::sum);
        notes.add(counting.group(1));
      } else {
        notes.add(note);
      }
    }
    return notes.stream()
        .map(note -> counts.containsKey(note) ? note + counts.get(note) + "." : note)
        .toList();
  }

  private static <T> int largest(List<T> all, ToIntFunction<T> count) {
    return all.stream().mapToInt(count).max().orElseThrow();
  }
}

package dev.deadheat.suite;

import static java.util.Objects.requireNonNull;

import dev.deadheat.model.BadInputException;
import dev.deadheat.model.finding.Activity;
import dev.deadheat.model.finding.CompletedOrders;
import dev.deadheat.model.finding.Effect;
import dev.deadheat.model.finding.Finding;
import dev.deadheat.model.finding.HuntResult;
import dev.deadheat.model.finding.HuntedTest;
import dev.deadheat.model.finding.Schedule;
import dev.deadheat.model.finding.TestPlace;
import dev.deadheat.model.finding.Untested;
import dev.deadheat.model.identity.SharedIds;
import dev.deadheat.store.Merging;
import dev.deadheat.store.SavedReport;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The results of a suite's tests, as one.
 *
 * @param schedules of each finding and timing assumption, by id
 */
public record SuiteResult(HuntResult result, Map<String, Schedule> schedules) {
  private static final int MOST_NAMED = 3;

  /** Throws a {@link BadInputException} if no test has been run. */
  static SuiteResult of(
      List<TestProgress> progresses,
      List<HuntedTest> others,
      HuntResult.Stop stop,
      Duration elapsed) {
    Claims claims = new Claims();
    List<HuntResult> results = new ArrayList<>();
    List<HuntedTest> tests = new ArrayList<>();
    Map<String, List<String>> testsOfNote = new LinkedHashMap<>();
    for (TestProgress test : progresses) {
      String name = test.member.name();
      List<String> ids = new ArrayList<>();
      SavedReport report = test.report().orElse(null);
      if (report != null) {
        HuntResult own = report.result();
        List<Finding> findings = claims.newAmong(own.findings(), name, report, ids);
        List<Finding> timing = claims.newAmong(own.timingAssumptions(), name, report, ids);
        results.add(own.with(findings, timing, List.of()));
        for (String note : notesOf(own, test.isOpen())) {
          testsOfNote.computeIfAbsent(note, _ -> new ArrayList<>()).add(name);
        }
      }
      tests.add(test.summary().showing(ids));
    }
    tests.addAll(others);
    if (results.isEmpty()) {
      throw noneHunted(tests);
    }
    HuntResult merged = Merging.of(results);
    Set<String> kept = merged.everyFinding().stream().map(Finding::id).collect(Collectors.toSet());
    HuntResult.Coverage sum = merged.coverage();
    // A framework's own threads do not count.
    int threads =
        tests.stream().allMatch(test -> test.state() == HuntedTest.State.NO_THREADS)
            ? 1
            : sum.mostThreads();
    CompletedOrders orders = ordersOfAll(progresses);
    return new SuiteResult(
        new HuntResult(
            orders != null
                ? HuntResult.Stop.EXHAUSTED
                : stop == HuntResult.Stop.NOTHING_NEW && threads <= 1
                    ? HuntResult.Stop.SINGLE_THREADED
                    : stop,
            merged.findings(),
            merged.timingAssumptions(),
            merged.funnel(),
            new HuntResult.Coverage(
                sum.runs(),
                sum.completeRuns(),
                elapsed,
                threads,
                results.stream().mapToInt(each -> each.coverage().candidatesTried()).sum(),
                results.stream().mapToInt(each -> each.coverage().candidatesLeft()).sum(),
                sum.racesProved(),
                sum.modules()),
            merged.exploration().having(orders),
            testsOfNote.entrySet().stream()
                .map(
                    note ->
                        (note.getValue().size() == results.size() && results.size() > 1
                                ? ""
                                : named(note.getValue()) + ": ")
                            + note.getKey())
                .toList(),
            tests.stream()
                .map(test -> test.showing(test.findings().stream().filter(kept::contains).toList()))
                .toList(),
            untested(progresses, tests)),
        claims.schedules);
  }

  /** Null unless each test with threads is exhausted, and none was missed. */
  private static @Nullable CompletedOrders ordersOfAll(List<TestProgress> progresses) {
    List<TestProgress> threaded =
        progresses.stream()
            .filter(test -> test.summary().state() != HuntedTest.State.NO_THREADS)
            .toList();
    List<CompletedOrders> all =
        threaded.stream()
            .filter(TestProgress::isExhausted)
            .flatMap(test -> test.report().stream())
            .flatMap(report -> Stream.ofNullable(report.result().exploration().completed()))
            .toList();
    return all.isEmpty() || all.size() < threaded.size()
        ? null
        : new CompletedOrders(
            all.stream().mapToLong(CompletedOrders::count).sum(),
            null,
            all.stream()
                .map(CompletedOrders::scope)
                .distinct()
                .collect(Collectors.joining(", or ")));
  }

  /** Only if no test was hunted. One that passed without threads is the least likely cause. */
  private static @Nullable Untested untested(
      List<TestProgress> progresses, List<HuntedTest> tests) {
    if (tests.stream().anyMatch(test -> test.state() == HuntedTest.State.HUNTED)) {
      return null;
    }
    return progresses.stream()
        .flatMap(test -> test.report().stream())
        .flatMap(report -> Stream.ofNullable(report.result().untested()))
        .filter(why -> why.cause() != Untested.Cause.NO_THREAD)
        .findFirst()
        .orElse(null);
  }

  public static BadInputException noneHunted(List<HuntedTest> tests) {
    return new BadInputException(
        tests.stream()
            .sorted(Comparator.comparing(HuntedTest::state).reversed())
            .limit(MOST_NAMED)
            .map(test -> test.name() + ": " + test.remark())
            .collect(Collectors.joining("\n", "no test could be hunted.\n", "")));
  }

  private static List<String> notesOf(HuntResult own, boolean isOpen) {
    List<String> notes = new ArrayList<>(own.notes());
    if (own.coverage().runs() == 1 && own.coverage().mostThreads() > 1 && isOpen) {
      notes.add("It got only its first run. Give a larger budget, or choose fewer tests.");
    }
    return notes;
  }

  private static String named(List<String> tests) {
    return String.join(", ", tests.subList(0, Math.min(tests.size(), MOST_NAMED)))
        + (tests.size() > MOST_NAMED ? " and " + (tests.size() - MOST_NAMED) + " more" : "");
  }

  /**
   * Gives a finding to the first test that showed it, or to the first that was sure of it.
   * Different tests may use the same names, so two findings are one only if their files are the
   * same too.
   */
  private static final class Claims {
    private record Origin(Effect effect, Set<String> files) {}

    private record Claim(String id, int list) {}

    /** A case that fails alone fails in its whole too, perhaps in another order. */
    private final Map<@Nullable String, Claim> expectations = new HashMap<>();

    private final SharedIds<Origin> shared = new SharedIds<>(Origin::equals);
    private final Map<String, Schedule> schedules = new HashMap<>();
    private final Set<String> unsure = new HashSet<>();
    private int lists;

    /** Adds the id of each to {@code ids}, new or not. */
    List<Finding> newAmong(
        List<Finding> findings, String test, SavedReport report, List<String> ids) {
      List<Finding> fresh = new ArrayList<>();
      lists++;
      for (Finding finding : findings) {
        Schedule schedule = requireNonNull(report.schedules().get(finding.id()));
        TestPlace place = finding.test();
        TestPlace.Expectation failed =
            finding.effect() == Effect.EXIT_STATUS ? place.expectation() : null;
        String key =
            failed == null ? null : place.testCase() + "\n" + failed.file() + ":" + failed.line();
        Claim earlier = expectations.get(key);
        String id =
            earlier != null && earlier.list() != lists
                ? earlier.id()
                : shared.of(
                    finding, lists, new Origin(finding.effect(), filesOf(finding, schedule)));
        if (key != null && !finding.isTimingAssumption() && place.testCase() != null) {
          expectations.putIfAbsent(key, new Claim(id, lists));
        }
        ids.add(id);
        if (!schedules.containsKey(id) || (!finding.isUnsure() && unsure.remove(id))) {
          schedules.put(id, schedule);
          if (finding.isUnsure()) {
            unsure.add(id);
          }
          fresh.add(finding.named(id).inTest(test));
        }
      }
      return fresh;
    }

    /** Those of the first of these that it has: the failure's place, its expectation, its race. */
    private static Set<String> filesOf(Finding finding, Schedule schedule) {
      String program = schedule.fingerprints().keySet().iterator().next();
      TestPlace.Expectation expectation = finding.test().expectation();
      if (finding.effect() == Effect.EXIT_STATUS && expectation != null) {
        return Set.of(expectation.file());
      }
      boolean hasPlace =
          !finding.threads().isEmpty()
              && !finding.replay().symptom().sites().isEmpty()
              && finding.effect() != Effect.DEADLOCK;
      Stream<Activity> places =
          hasPlace
              ? finding.threads().stream()
              : finding.races().stream().limit(1).flatMap(race -> race.activities().stream());
      Set<String> files =
          places
              .map(activity -> Objects.requireNonNullElse(activity.place().file(), program))
              .collect(Collectors.toSet());
      return files.isEmpty() ? Set.of(program) : files;
    }
  }
}

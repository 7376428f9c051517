package dev.deadheat.suite;

import dev.deadheat.campaign.Settings;
import dev.deadheat.model.BadInputException;
import dev.deadheat.model.Durations;
import dev.deadheat.model.Supervisor;
import dev.deadheat.model.finding.HuntResult;
import dev.deadheat.model.finding.HuntedTest;
import dev.deadheat.model.launch.Launch;
import dev.deadheat.model.launch.TestSetting;
import dev.deadheat.model.run.RewritingFault;
import dev.deadheat.store.SavedReport;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Shares one budget among tests. Each first gets one run, which is all that one without threads
 * costs. The others then get equal shares of what is left, the quickest first, and hand on what
 * they have not used when nothing new turns up.
 */
public final class Suite {
  /** Starting a search costs about a fifth of this. */
  private static final Duration SHORTEST_SHARE = Duration.ofMillis(250);

  /** A search allows its first run half of its time, so a share must hold more than two. */
  private static final int FEWEST_RUNS_A_SHARE = 4;

  /** One endless test may not take more than half of this part of the time that is left. */
  private static final int FIRST_RUN_DIVISOR = 16;

  /** Searches one test, and goes on from its earlier parts. */
  public interface Hunter {
    /**
     * Returns when the settings' budget is spent, or sooner if the search {@code endsWhenQuiet}.
     *
     * @throws BadInputException if the test cannot be run
     */
    ResumedPart hunt(Launch test, Settings settings, boolean endsWhenQuiet);
  }

  /**
   * What one search of a test left.
   *
   * @param report of all its parts
   * @param runs of this one alone
   */
  public record ResumedPart(SavedReport report, long runs) {}

  private final List<TestProgress> progresses;
  private final List<HuntedTest> others;
  private final Settings settings;
  private final Hunter hunter;
  private final Supervisor supervisor;
  private final Consumer<SuiteResult> checkpoint;
  private final Fixtures fixtures;
  private final long start = System.nanoTime();
  private final Set<String> withoutThreads = new HashSet<>();
  private long runs;

  /** {@code checkpoint} is given the result so far whenever a test has shown something. */
  public Suite(
      TestList tests,
      Settings settings,
      Hunter hunter,
      Supervisor supervisor,
      Consumer<SuiteResult> checkpoint) {
    progresses = tests.members().stream().map(TestProgress::new).toList();
    others = tests.others();
    this.settings = settings;
    this.hunter = hunter;
    this.supervisor = supervisor;
    fixtures = new Fixtures(supervisor);
    this.checkpoint = checkpoint;
  }

  /**
   * Hunts them.
   *
   * @throws BadInputException if none could be run
   */
  public SuiteResult run() {
    try (fixtures) {
      runEachOnce();
      do {
        share(TestProgress::wantsMore, true);
      } while (!isOver() && progresses.stream().anyMatch(TestProgress::wantsMore));
      if (hasBudget()) {
        share(TestProgress::isOpen, false);
      }
    }
    boolean isSpent =
        hasBudget() && (isOver() || progresses.stream().anyMatch(TestProgress::isOpen));
    return result(
        supervisor.isInterrupted()
            ? HuntResult.Stop.INTERRUPTED
            : isSpent ? HuntResult.Stop.BUDGET_SPENT : HuntResult.Stop.NOTHING_NEW);
  }

  private SuiteResult result(HuntResult.Stop stop) {
    return SuiteResult.of(progresses, others, stop, elapsed());
  }

  /** Those that half of the time does not reach get their first run with their share. */
  private void runEachOnce() {
    List<TestProgress> tests =
        progresses.stream()
            .sorted(Comparator.comparing(test -> test.member.whole() != null))
            .toList();
    for (int index = 0; index < tests.size() && !isOver(); index++) {
      if (timeLeft().filter(left -> left.compareTo(elapsed()) < 0).isPresent()) {
        return;
      }
      int parts =
          settings.runLimit() != null ? 1 : Math.min(tests.size() - index, FIRST_RUN_DIVISOR);
      huntPart(tests.get(index), settings.within(1L, partOfTime(parts, SHORTEST_SHARE)), true);
    }
  }

  private void share(Predicate<TestProgress> takesPart, boolean endsWhenQuiet) {
    // Tests with the same fixtures stay together, so that those are set up once.
    Map<List<TestSetting.Fixture>, List<TestProgress>> groups = new LinkedHashMap<>();
    for (TestProgress test :
        progresses.stream()
            .filter(takesPart)
            .sorted(
                Comparator.comparing(TestProgress::isUntried).thenComparing(TestProgress::runTime))
            .toList()) {
      groups.computeIfAbsent(test.member.launch().test().setUp(), _ -> new ArrayList<>()).add(test);
    }
    List<TestProgress> tests = groups.values().stream().flatMap(List::stream).toList();
    for (int index = 0; index < tests.size() && !isOver(); index++) {
      TestProgress test = tests.get(index);
      int parts = tests.size() - index;
      Duration least =
          Durations.max(SHORTEST_SHARE, test.runTime().multipliedBy(FEWEST_RUNS_A_SHARE));
      Long mostRuns = settings.runs();
      Long ownRuns = mostRuns == null ? null : Math.ceilDiv(mostRuns - runs, parts);
      huntPart(test, settings.within(ownRuns, partOfTime(parts, least)), endsWhenQuiet);
    }
  }

  /** Of what is left; null if there is no limit. */
  private @Nullable Duration partOfTime(int parts, Duration least) {
    return timeLeft()
        .map(left -> Durations.min(left, Durations.max(least, left.dividedBy(parts))))
        .orElse(null);
  }

  private void huntPart(TestProgress test, Settings share, boolean endsWhenQuiet) {
    String whole = test.member.whole();
    if (whole != null && withoutThreads.contains(whole)) {
      test.refuse(HuntedTest.State.NO_THREADS, "the whole program starts no thread.");
      return;
    }
    Launch launch = test.member.launch();
    try {
      fixtures.provide(launch.test());
      ResumedPart part = hunter.hunt(launch, share, endsWhenQuiet);
      test.note(part);
      runs += part.runs();
    } catch (BadInputException | RewritingFault refusal) {
      test.refuse(HuntedTest.State.NOT_HUNTED, String.valueOf(refusal.getMessage()));
      return;
    }
    if (test.hasEndedWithoutThreads()) {
      withoutThreads.add(test.member.name());
    }
    if (test.member.isAdded() && test.failsInEveryOrder()) {
      test.discard("it fails in every order when run in this way, which was not asked for.");
    }
    if (test.report().filter(report -> !report.schedules().isEmpty()).isPresent()) {
      checkpoint.accept(result(HuntResult.Stop.INTERRUPTED));
    }
  }

  private boolean hasBudget() {
    return settings.runs() != null || settings.time() != null;
  }

  private Duration elapsed() {
    return Duration.ofNanos(System.nanoTime() - start);
  }

  private Optional<Duration> timeLeft() {
    return Optional.ofNullable(settings.time()).map(_ -> settings.deadline().leftToSearch());
  }

  private boolean isOver() {
    Long mostRuns = settings.runs();
    return supervisor.isInterrupted()
        || (mostRuns != null && runs >= mostRuns)
        || timeLeft().filter(left -> !left.isPositive()).isPresent();
  }
}

package dev.deadheat.suite;

import dev.deadheat.campaign.Membership;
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
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.locks.ReadWriteLock;
import java.util.concurrent.locks.ReentrantReadWriteLock;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.stream.Collectors;

/**
 * Shares one budget among tests. Each first gets one run, which is all that one without threads
 * costs. The others then get shares of what is left, and hand on what they have not used when
 * nothing new turns up. The jobs hunt different tests.
 */
public final class Suite {
  /** Starting a search costs about a fifth of this. */
  private static final Duration SHORTEST_SHARE = Duration.ofMillis(250);

  /** A search allows its first run half of its time, so a share must hold more than two. */
  private static final int FEWEST_RUNS_A_SHARE = 4;

  /** Against 1 for a test whose threads have shared nothing, or whose cases have shares too. */
  private static final int WEIGHT_OF_SHARING = 4;

  /** Searches one test, and goes on from its earlier parts. Several threads may call it. */
  public interface Hunter {
    /**
     * Returns when the settings' budget is spent, or sooner if the membership allows.
     *
     * @throws BadInputException if the test cannot be run
     */
    ResumedPart hunt(Launch test, Settings settings, Membership membership);

    /**
     * What the hunt that is resumed left of the test.
     *
     * @throws BadInputException if the test has changed since
     */
    Optional<SavedReport> earlier(Launch test);
  }

  /**
   * What one search of a test left.
   *
   * @param report of all its parts
   * @param runs of this one alone
   */
  public record ResumedPart(SavedReport report, long runs) {}

  private enum Round {
    FIRST_LOOK,
    UNTIL_QUIET,
    TO_THE_END
  }

  private final List<TestProgress> progresses;
  private final List<HuntedTest> others;
  private final Settings settings;
  private final Hunter hunter;
  private final Supervisor supervisor;
  private final Consumer<SuiteResult> checkpoint;
  private final Fixtures fixtures;
  private final long start = System.nanoTime();
  private final ReadWriteLock machine = new ReentrantReadWriteLock(true);

  // The suite's monitor guards these, and each test's progress.
  private final Set<String> withoutThreads = new HashSet<>();
  private long runs;
  private long promisedRuns;
  private Duration earlierTime = Duration.ZERO;
  private int weightLeft;

  /** {@code checkpoint} is given the result so far whenever a test has shown something. */
  public Suite(
      TestList tests,
      Settings settings,
      Hunter hunter,
      Supervisor supervisor,
      Consumer<SuiteResult> checkpoint) {
    Set<String> wholes =
        tests.members().stream()
            .map(TestList.Member::whole)
            .filter(Objects::nonNull)
            .collect(Collectors.toSet());
    progresses =
        tests.members().stream()
            .map(test -> new TestProgress(test, wholes.contains(test.name())))
            .toList();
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
    progresses.forEach(this::recall);
    earlierTime =
        progresses.stream()
            .map(test -> test.summary().elapsed())
            .reduce(Duration.ZERO, Duration::plus);
    try (fixtures) {
      lookAtEach();
      do {
        share(TestProgress::wantsMore, Round.UNTIL_QUIET);
      } while (!isOver() && progresses.stream().anyMatch(TestProgress::wantsMore));
      if (hasBudget()) {
        share(TestProgress::isOpen, Round.TO_THE_END);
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
    return SuiteResult.of(progresses, others, stop, earlierTime.plus(elapsed()));
  }

  private void recall(TestProgress test) {
    try {
      hunter.earlier(test.member.launch()).ifPresent(test::recall);
    } catch (BadInputException refusal) {
      test.refuse(HuntedTest.State.NOT_HUNTED, String.valueOf(refusal.getMessage()));
    }
    if (test.hasEndedWithoutThreads()) {
      withoutThreads.add(test.member.name());
    }
  }

  /** Wholes come first, since one without threads spares its cases. */
  private void lookAtEach() {
    List<TestProgress> tests = progresses.stream().filter(TestProgress::isUntried).toList();
    weightLeft = tests.size();
    huntAll(tests.stream().filter(test -> test.member.whole() == null).toList(), Round.FIRST_LOOK);
    huntAll(tests.stream().filter(test -> test.member.whole() != null).toList(), Round.FIRST_LOOK);
  }

  /** If the budget ends early, it has gone to those that had least and promise most. */
  private void share(Predicate<TestProgress> takesPart, Round round) {
    List<TestProgress> tests =
        progresses.stream()
            .filter(takesPart)
            .sorted(
                Comparator.comparing((TestProgress test) -> test.runs() > FEWEST_RUNS_A_SHARE)
                    .thenComparing(TestProgress::isFavoured, Comparator.reverseOrder())
                    .thenComparing(TestProgress::runTime))
            .toList();
    weightLeft = tests.stream().mapToInt(test -> weightOf(test, round)).sum();
    huntAll(tests, round);
  }

  private static int weightOf(TestProgress test, Round round) {
    return round != Round.FIRST_LOOK && test.isFavoured() ? WEIGHT_OF_SHARING : 1;
  }

  /** Tests with the same fixtures stay together, so that those are set up once. */
  private void huntAll(List<TestProgress> tests, Round round) {
    Map<Object, List<TestProgress>> groups = new LinkedHashMap<>();
    for (TestProgress test : tests) {
      TestSetting setting = test.member.launch().test();
      List<Object> key = List.of(setting.setUp(), setting.cleanUp());
      groups.computeIfAbsent(key, _ -> new ArrayList<>()).add(test);
    }
    for (List<TestProgress> group : groups.values()) {
      Map<Boolean, List<TestProgress>> alone =
          group.stream()
              .collect(Collectors.partitioningBy(test -> settings.jobs() == 1 || test.runsAlone()));
      List<TestProgress> together = alone.getOrDefault(false, List.of());
      int workers = Math.min(settings.jobs(), together.size());
      Workers.each(together, workers, test -> huntPart(test, round, workers));
      alone.getOrDefault(true, List.of()).forEach(test -> huntPart(test, round, 1));
    }
  }

  private void huntPart(TestProgress test, Round round, int workers) {
    Settings share = takeShare(test, round, workers).orElse(null);
    if (share == null) {
      return;
    }
    try {
      provideFixtures(test);
      Membership membership =
          new Membership(round != Round.TO_THE_END, workers > 1 ? machine : null);
      note(test, hunter.hunt(test.member.launch(), share, membership), workers > 1);
    } catch (BadInputException | RewritingFault refusal) {
      synchronized (this) {
        test.refuse(HuntedTest.State.NOT_HUNTED, String.valueOf(refusal.getMessage()));
      }
    } finally {
      synchronized (this) {
        promisedRuns -= Objects.requireNonNullElse(share.runs(), 0L);
      }
    }
  }

  private synchronized void provideFixtures(TestProgress test) {
    fixtures.provide(test.member.launch().test());
  }

  /** Empty if the test is not to be run. */
  private synchronized Optional<Settings> takeShare(TestProgress test, Round round, int workers) {
    int weight = weightOf(test, round);
    double part = (double) weight / Math.max(weight, weightLeft);
    weightLeft -= weight;
    String whole = test.member.whole();
    if (whole != null && withoutThreads.contains(whole)) {
      test.refuse(HuntedTest.State.NO_THREADS, "the whole program starts no thread.");
      return Optional.empty();
    }
    Long mostRuns = settings.runs();
    long runsLeft = mostRuns == null ? Long.MAX_VALUE : mostRuns - runs - promisedRuns;
    if (isOver() || runsLeft <= 0) {
      return Optional.empty();
    }
    boolean isFirst = round == Round.FIRST_LOOK;
    Long ownRuns =
        isFirst ? Long.valueOf(1) : mostRuns == null ? null : (long) Math.ceil(runsLeft * part);
    promisedRuns += Objects.requireNonNullElse(ownRuns, 0L);
    Duration least =
        Durations.max(SHORTEST_SHARE, test.runTime().multipliedBy(FEWEST_RUNS_A_SHARE));
    // Whoever gives a limit for a run wants the first to have it.
    double partOfTime = isFirst && settings.runLimit() != null ? 1 : part * workers;
    Duration time =
        timeLeft()
            .map(
                left ->
                    Durations.min(
                        left,
                        Durations.max(
                            least, Duration.ofNanos((long) (left.toNanos() * partOfTime)))))
            .orElse(null);
    int jobs = test.runsAlone() ? 1 : settings.jobs() / workers;
    return Optional.of(settings.within(ownRuns, time, jobs));
  }

  private synchronized void note(TestProgress test, ResumedPart part, boolean hadCompany) {
    test.note(part.report(), hadCompany);
    runs += part.runs();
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

  private synchronized boolean isOver() {
    Long mostRuns = settings.runs();
    return supervisor.isInterrupted()
        || (mostRuns != null && runs >= mostRuns)
        || timeLeft().filter(left -> !left.isPositive()).isPresent();
  }
}

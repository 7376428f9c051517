package dev.deadheat.campaign;

import dev.deadheat.diagnosis.Goal;
import dev.deadheat.diagnosis.RunExecutor;
import dev.deadheat.model.BadInputException;
import dev.deadheat.model.Phase;
import dev.deadheat.model.Shortage;
import dev.deadheat.model.Supervisor;
import dev.deadheat.model.finding.HuntResult;
import dev.deadheat.model.finding.Progress;
import dev.deadheat.model.plan.Site;
import dev.deadheat.runner.Target;
import dev.deadheat.sanitizer.Checker;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The loop of one search: runs test cases until there is a reason to stop. */
public final class Campaign implements AutoCloseable {
  private static final Duration LEEWAY_OF_A_FIRST_LOOK = Duration.ofSeconds(1);

  private final CampaignState state;
  private final Supervisor supervisor;
  private final TestCaseRunner runner;
  private final StopRule stopRule;
  private final Reporter reporter;
  private @Nullable BadInputException complaint;
  private boolean makesPlainRuns;
  private boolean hasBegun;
  private boolean isInSuite;

  /** {@code twins} makes a target like the first for each further job. */
  public Campaign(
      Target target,
      Supplier<Target> twins,
      Settings settings,
      Checkpoints checkpoints,
      Supervisor supervisor,
      Consumer<Progress> progress) {
    this.supervisor = supervisor;
    state =
        new CampaignState(
            new Jobs(target, twins),
            settings,
            checkpoints,
            supervisor,
            this::afterRun,
            this::afterNewFailure);
    runner = new TestCaseRunner(state);
    stopRule = new StopRule(state);
    reporter = new Reporter(state, progress);
  }

  /** Only pairs with one of these sites on a stack are ordered. */
  public void focusOn(Set<Site> sites) {
    runner.focusOn(sites);
  }

  /** For a search that stops at its first failure. */
  public void aimAt(Goal goal) {
    stopRule.aimAt(goal);
    state.known.catalog().favour(candidate -> goal.favours(candidate, state.symbolizer));
  }

  /** The checker gets every run that covers new call pairs, proves a race or fails anew. */
  public void checkWith(Checker checker) {
    runner.checkWith(checker);
  }

  /** Makes it the search of one test among many. */
  public void joinSuite(Membership membership) {
    isInSuite = true;
    stopRule.endWhenQuiet(membership.endsWhenQuiet());
    state.jobs.shareMachine(membership.machine());
    if (state.settings.isFirstLook()) {
      // The other tests are still owed theirs. Its next part meets the failure again, and shrinks
      // it.
      state.executor.limitTime(() -> state.budget.left().plus(LEEWAY_OF_A_FIRST_LOOK));
    }
  }

  /** Gives a small share of the runs to the program as it is. */
  public void includePlainRuns() {
    makesPlainRuns = true;
  }

  /** Searches, saves, and gives the result, with what was found before a resume. */
  public HuntResult run() {
    try {
      search();
    } catch (RunExecutor.Interrupted _) {
      state.stop =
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
    HuntResult result = reporter.result();
    try {
      reporter.save(() -> result);
    } catch (BadInputException unwritable) {
      complaint = complaint == null ? unwritable : complaint;
    }
    return result;
  }

  /** What stopped the search or its saving, such as a full disk. The result holds all the same. */
  public Optional<BadInputException> complaint() {
    return Optional.ofNullable(complaint);
  }

  private void search() {
    runNextTestCase();
    hasBegun = true;
    supervisor.enter(Phase.SEARCHING);
    state.jobs.repeat(state.settings.jobs(), this::takeStep);
    if (state.stop != HuntResult.Stop.INTERRUPTED) {
      state.triage.explainWeakRaces(Long.MAX_VALUE);
    }
    boolean isSpent =
        state.stop == HuntResult.Stop.BUDGET_SPENT
            || state.stop == HuntResult.Stop.NOTHING_NEW
            || state.stop == HuntResult.Stop.EXHAUSTED;
    if (isSpent && state.budget.runsLeft(state.ownRuns()) > 0 && owesPlainRun()) {
      runPlainly();
    }
  }

  /** Returns false once the search is over. */
  private boolean takeStep() {
    state.stop = state.stop == null ? stopRule.reason().orElse(null) : state.stop;
    if (state.stop != null) {
      return false;
    }
    reporter.saveIfDue();
    if (state.hasNewConstantHeapFault()) {
      state.testCases.tolerate(state.triage.constantHeapFaults());
    }
    boolean isLast = state.budget.runsLeft(state.ownRuns() + state.jobs.running()) == 1;
    if (makesPlainRuns && (state.triage.plainRuns().takeTurn() || (isLast && owesPlainRun()))) {
      runPlainly();
    } else {
      runNextTestCase();
    }
    if (state.triage.hasSeenInterference()) {
      state.jobs.reduceToOne();
    }
    return true;
  }

  private void runNextTestCase() {
    if (runner.run(state.testCases.next(), isInSuite)) {
      reporter.noteGrowth();
    }
  }

  /** A test of a suite must not eat into the others' shares. */
  private boolean owesPlainRun() {
    Duration time = isInSuite ? state.budget.elapsed() : state.settings.deadline().leftToDiagnose();
    return makesPlainRuns
        && state.triage.failureCount() == 0
        && state.triage.plainRuns().isOwed(time);
  }

  private void runPlainly() {
    supervisor.enter(Phase.RUNNING_PLAINLY);
    state.triage.plainRuns().run(state.triage.symptoms());
    supervisor.enter(Phase.SEARCHING);
  }

  private void afterRun() {
    if (hasBegun) {
      reporter.saveIfOverdue();
    }
    reporter.showProgress();
  }

  private void afterNewFailure() {
    reporter.saveNewFailure();
  }

  @Override
  public void close() {
    state.close();
  }
}

package dev.deadheat.suite;

import static java.util.Objects.requireNonNull;

import dev.deadheat.model.finding.Finding;
import dev.deadheat.model.finding.HuntResult;
import dev.deadheat.model.finding.HuntedTest;
import dev.deadheat.model.finding.Untested;
import dev.deadheat.store.SavedReport;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** How far the hunt of one test has come. */
final class TestProgress {
  final TestList.Member member;

  private @Nullable SavedReport report;
  private @Nullable HuntedTest refusal;
  private int parts;

  /** Of its first part, which is one run unless that failed. */
  private Duration runTime = Duration.ZERO;

  TestProgress(TestList.Member member) {
    this.member = member;
  }

  void note(Suite.ResumedPart part) {
    report = part.report();
    if (parts++ == 0) {
      HuntResult.Coverage coverage = report.result().coverage();
      runTime = coverage.elapsed().dividedBy(Math.max(1, coverage.runs()));
    }
  }

  void refuse(HuntedTest.State state, String remark) {
    refusal = HuntedTest.without(member.name(), state, remark);
  }

  /** It no longer counts, nor does what it has shown. */
  void discard(String remark) {
    report = null;
    refuse(HuntedTest.State.LEFT_OUT, remark);
  }

  Optional<SavedReport> report() {
    return Optional.ofNullable(report);
  }

  Duration runTime() {
    return runTime;
  }

  boolean failsInEveryOrder() {
    return report != null
        && report.result().findings().stream().anyMatch(TestProgress::needsNoOrder);
  }

  private static boolean needsNoOrder(Finding finding) {
    Finding.Harm harm = finding.harm();
    return harm != null && harm.story().needsNoOrder() && !finding.effect().isHeapFault();
  }

  /**
   * Whether more runs could show more. One that was cut short gets a second chance to start a
   * thread.
   */
  boolean isOpen() {
    return refusal == null
        && report != null
        && report.result().stop() != HuntResult.Stop.LEFTOVER_STATE
        && (report.result().coverage().mostThreads() > 1
            || (parts == 1 && !hasEnded(report.result())));
  }

  boolean isUntried() {
    return report == null && refusal == null;
  }

  /** Whether it has yet to be searched until nothing new turns up. */
  boolean wantsMore() {
    return isUntried()
        || (isOpen() && requireNonNull(report).result().stop() == HuntResult.Stop.BUDGET_SPENT);
  }

  boolean hasEndedWithoutThreads() {
    return report != null
        && report.result().coverage().mostThreads() == 1
        && report.result().coverage().completeRuns() > 0;
  }

  private static boolean hasEnded(HuntResult result) {
    return result.coverage().completeRuns() > 0 || !result.findings().isEmpty();
  }

  HuntedTest summary() {
    if (report == null) {
      return refusal != null
          ? refusal
          : HuntedTest.without(
              member.name(),
              HuntedTest.State.NOT_HUNTED,
              "the hunt ended before its turn. Give a larger budget, or choose fewer tests.");
    }
    HuntResult.Coverage coverage = report.result().coverage();
    Untested untested = report.result().untested();
    // A test that passes with no thread has had all that a hunt can give it.
    boolean isMissed =
        untested != null
            && untested.cause() != Untested.Cause.NO_THREAD
            && report.result().findings().stream().allMatch(finding -> finding.harm() == null);
    HuntedTest.State state =
        isMissed || (coverage.mostThreads() <= 1 && !hasEnded(report.result()))
            ? HuntedTest.State.NOT_HUNTED
            : coverage.mostThreads() > 1 ? HuntedTest.State.HUNTED : HuntedTest.State.NO_THREADS;
    String remark =
        state != HuntedTest.State.NOT_HUNTED
            ? refusal == null ? "" : refusal.remark()
            : untested == null
                    || (untested.cause() == Untested.Cause.NO_END && coverage.mostThreads() <= 1)
                ? "it was stopped before it had ended or started a thread. Raise --time or"
                    + " --run-limit."
                : untested.message();
    return new HuntedTest(
        member.name(), state, coverage.runs(), coverage.elapsed(), List.of(), remark);
  }
}

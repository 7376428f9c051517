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

  private final boolean hasCases;
  private @Nullable SavedReport report;
  private @Nullable HuntedTest refusal;
  private int parts;
  private boolean isRecalled;
  private boolean mayHaveClashed;

  /** Of its first part, which is one run unless that failed. */
  private Duration runTime = Duration.ZERO;

  TestProgress(TestList.Member member, boolean hasCases) {
    this.hasCases = hasCases;
    this.member = member;
  }

  /** {@code hadCompany} says that other tests ran beside it. */
  void note(SavedReport latest, boolean hadCompany) {
    if (report == null) {
      HuntResult.Coverage coverage = latest.result().coverage();
      runTime = coverage.elapsed().dividedBy(Math.max(1, coverage.runs()));
    }
    report = latest;
    parts++;
    mayHaveClashed |=
        parts == 1 && hadCompany && isMissed(latest.result()) && hasEnded(latest.result());
  }

  /** From the hunt that is resumed. */
  void recall(SavedReport earlier) {
    note(earlier, false);
    isRecalled = true;
  }

  /** A test that has failed beside others may share a port or a file with them. */
  boolean runsAlone() {
    return member.runsAlone() || mayHaveClashed;
  }

  /** Whether its threads have shown anything to order, which no smaller test shows too. */
  boolean isFavoured() {
    return !hasCases
        && report != null
        && report.result().coverage().candidatesTried()
                + report.result().coverage().candidatesLeft()
            > 0;
  }

  long runs() {
    return report == null ? 0 : report.result().coverage().runs();
  }

  private boolean hasThreads(HuntResult result) {
    return result.coverage().mostThreads() > member.baseThreads();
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
        && !isExhausted()
        && (hasThreads(report.result())
            || (parts == 1 && (mayHaveClashed || !hasEnded(report.result()))));
  }

  boolean isExhausted() {
    return report != null && report.result().stop() == HuntResult.Stop.EXHAUSTED;
  }

  boolean isUntried() {
    return report == null && refusal == null;
  }

  /** Whether it has yet to be searched until nothing new turns up. */
  boolean wantsMore() {
    return isUntried()
        || (isOpen()
            && ((isRecalled && parts == 1)
                || requireNonNull(report).result().stop() == HuntResult.Stop.BUDGET_SPENT));
  }

  boolean hasEndedWithoutThreads() {
    return report != null
        && !hasThreads(report.result())
        && report.result().coverage().completeRuns() > 0;
  }

  private static boolean hasEnded(HuntResult result) {
    return result.coverage().completeRuns() > 0 || !result.findings().isEmpty();
  }

  /** A test that passes with no thread has had all that a hunt can give it. */
  private static boolean isMissed(HuntResult result) {
    Untested untested = result.untested();
    return untested != null
        && untested.cause() != Untested.Cause.NO_THREAD
        && result.findings().stream().allMatch(finding -> finding.harm() == null);
  }

  HuntedTest summary() {
    if (report == null) {
      return refusal != null
          ? refusal
          : HuntedTest.without(
              member.name(),
              HuntedTest.State.NOT_HUNTED,
              "the hunt ended before its turn. Give a larger budget, or go on with --resume.");
    }
    HuntResult.Coverage coverage = report.result().coverage();
    Untested untested = report.result().untested();
    boolean hasThreads = hasThreads(report.result());
    HuntedTest.State state =
        isMissed(report.result()) || (!hasThreads && !hasEnded(report.result()))
            ? HuntedTest.State.NOT_HUNTED
            : hasThreads ? HuntedTest.State.HUNTED : HuntedTest.State.NO_THREADS;
    String remark =
        state != HuntedTest.State.NOT_HUNTED
            ? refusal == null ? "" : refusal.remark()
            : untested == null || (untested.cause() == Untested.Cause.NO_END && !hasThreads)
                ? "it was stopped before it had ended or started a thread. Raise --time or"
                    + " --run-limit."
                : untested.message();
    return new HuntedTest(
        member.name(), state, coverage.runs(), coverage.elapsed(), List.of(), remark);
  }
}

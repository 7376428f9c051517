package dev.deadheat.model.run;

import dev.deadheat.model.finding.TestPlace;
import dev.deadheat.model.plan.SitePair;
import dev.deadheat.model.plan.Switch;
import dev.deadheat.model.probe.Probe;
import java.time.Duration;
import java.util.List;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/**
 * What came of one run.
 *
 * @param status the exit status, or the number of the signal
 * @param failure the probe's own account, where it could give one
 * @param misuses of mutexes, which did not end the run
 */
public record Outcome(
    Ending ending,
    int status,
    @Nullable Failure failure,
    List<RaceWitness> witnesses,
    List<Switch> switches,
    Tally tally,
    Output output,
    OrderLog orders,
    List<Failure> misuses,
    SearchLog search) {
  public Outcome(
      Ending ending,
      int status,
      @Nullable Failure failure,
      List<RaceWitness> witnesses,
      List<Switch> switches,
      Tally tally,
      Output output) {
    this(
        ending,
        status,
        failure,
        witnesses,
        switches,
        tally,
        output,
        OrderLog.NONE,
        List.of(),
        SearchLog.NONE);
  }

  public enum Ending {
    EXITED,
    /** By a signal, or by the probe, which then gives a failure. */
    KILLED,
    TIMED_OUT,
    /** Of a run without the probe: at its limit, every thread waited for another. */
    STUCK,
    /** The user or the budget stopped it, so it says nothing about the program. */
    ABANDONED
  }

  /**
   * Counts of a run.
   *
   * @param threads in all processes; a signal handler counts as the second if there is no other
   * @param switchPoints switch points passed
   * @param calls functions entered beside other threads; 0 unless the run followed calls
   * @param stalled how far the clock was moved on while threads were held
   * @param brokenHolds holds given up before their condition was met
   * @param divergedAt the switch of the replay schedule, counted from 1, that could not be played;
   *     or 0
   * @param usefulSwitches switches up to the last one that was not between spinning threads
   * @param isSampled whether the recording left out some memory
   * @param otherWork what switches and interrupts cost, in accesses
   * @param clock the program's time at the end
   * @param skipped how far the clock was moved on while threads were busy and none was held
   * @param busyWakings sleeps and timers that ended by themselves while threads were still busy
   */
  public record Tally(
      int threads,
      long steps,
      long switchPoints,
      long calls,
      Duration stalled,
      long brokenHolds,
      long divergedAt,
      int usefulSwitches,
      boolean isSampled,
      Duration elapsed,
      long otherWork,
      Duration clock,
      Duration skipped,
      long busyWakings) {
    /** What the run cost, in accesses. */
    public long work() {
      return steps + switchPoints * Probe.WORK_OF_A_SWITCH_POINT + otherWork;
    }

    /** Whether some thread was made late, by a hold or by a skip of the clock. */
    public boolean skippedTime() {
      return !stalled.isZero() || skippedAhead();
    }

    public boolean skippedAhead() {
      return !skipped.isZero();
    }
  }

  /**
   * What the program printed.
   *
   * @param digest of all its standard output; empty if that was too long to keep
   * @param head the start of its standard output
   * @param tail its end, if the run failed; else the head again
   * @param errorTail the end of its standard error
   * @param failedTest what a test framework, or a panic, said of a run that failed
   */
  public record Output(
      OptionalLong digest, String head, String tail, String errorTail, TestPlace failedTest) {
    public Output(OptionalLong digest, String head, String errorTail) {
      this(digest, head, head, errorTail, TestPlace.NONE);
    }
  }

  public boolean exitedWith(int expected) {
    return ending == Ending.EXITED && status == expected;
  }

  public Outcome withoutWitnesses() {
    return new Outcome(
        ending, status, failure, List.of(), switches, tally, output, orders, misuses, search);
  }

  /** Whether it read a stale value, or had a compare-and-swap fail spuriously. */
  public boolean hasWeakChoice() {
    return switches.stream().anyMatch(Switch::isWeakChoice);
  }

  /** Whether the two were pending at once. */
  public boolean hasWitness(SitePair sites) {
    return witnesses.stream()
        .anyMatch(witness -> witness.werePending() && witness.sites().equals(sites));
  }
}

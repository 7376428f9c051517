package dev.deadheat.model;

import java.time.Duration;
import java.util.List;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/**
 * What came of one run.
 *
 * @param status the exit status, or the number of the signal
 * @param failure the probe's own account, where it could give one
 */
public record Outcome(
    Ending ending,
    int status,
    @Nullable Failure failure,
    List<Meeting> meetings,
    List<Switch> switches,
    Tally tally,
    Output output) {
  public enum Ending {
    EXITED,
    /** By a signal, or by the probe, which then gives a failure. */
    KILLED,
    TIMED_OUT,
    /** The user or the budget stopped it, so it says nothing about the program. */
    ABANDONED
  }

  /**
   * Counts of a run.
   *
   * @param choices switch points passed
   * @param calls functions entered beside other threads; 0 unless the run followed calls
   * @param stalled how far the clock was moved on while threads were held
   * @param brokenHolds holds given up before their condition was met
   * @param divergedAt the switch of the script, counted from 1, that could not be played; or 0
   * @param usefulSwitches switches up to the last one that was not between spinning threads
   * @param isSampled whether the recording left out some memory
   */
  public record Tally(
      int threads,
      long steps,
      long choices,
      long calls,
      Duration stalled,
      long brokenHolds,
      long divergedAt,
      int usefulSwitches,
      boolean isSampled,
      Duration elapsed) {}

  /**
   * What the program printed.
   *
   * @param digest of all its standard output; empty if that was too long to keep
   * @param head the start of its standard output
   * @param errorTail the end of its standard error
   * @param failedTest what googletest said of a run that failed
   */
  public record Output(OptionalLong digest, String head, String errorTail, TestPlace failedTest) {
    public Output(OptionalLong digest, String head, String errorTail) {
      this(digest, head, errorTail, TestPlace.NONE);
    }
  }

  public Outcome withoutMeetings() {
    return new Outcome(ending, status, failure, List.of(), switches, tally, output);
  }

  public boolean met(SitePair sites) {
    return meetings.stream().anyMatch(meeting -> meeting.sites().equals(sites));
  }
}

package dev.deadheat.model.run;

import java.util.List;

/**
 * What came of one run on the real CPU.
 *
 * @param status the exit status, or the number of the signal
 * @param remark what Deadheat saw of a heap fault or a race witness, in words
 * @param stacks the failing thread, or the two of a race; for a deadlock or a time-out, all threads
 */
public record NativeOutcome(
    Ending ending,
    int status,
    String remark,
    List<ThreadStack> stacks,
    OrderResult order,
    Outcome.Output output) {

  public enum Ending {
    EXITED,
    KILLED,
    HEAP_FAULT,
    /** A race witness: both accesses of the race were pending at once. */
    MET,
    DEADLOCK,
    TIMED_OUT,
    ABANDONED
  }
}

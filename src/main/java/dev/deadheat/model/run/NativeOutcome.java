package dev.deadheat.model.run;

import java.util.List;

/**
 * What came of one run on the real CPU.
 *
 * @param status the exit status, or the number of the signal
 * @param remark what Deadheat saw of a heap fault or a meeting, in words
 * @param stacks the failing thread, or the two that met; for a deadlock or a time-out, all threads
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
    /** Two threads stood before the two sides of the race. */
    MET,
    DEADLOCK,
    TIMED_OUT,
    ABANDONED
  }
}

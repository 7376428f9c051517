package dev.deadheat.model.plan;

import dev.deadheat.model.probe.Probe;

/**
 * One passing of the turn.
 *
 * @param position of the thread that had it: its operations, above 32 bits of accesses since
 * @param clock the virtual time at which the next thread went on
 * @param next that thread's number
 * @param cause 0 preempted, 1 waited, 2 slept in the kernel, 3 interrupted where it had no hook;
 *     plus 4 if the client started here. Or no switch at all, but a {@link Choice} that the thread
 *     made: 8 times its number
 */
public record Switch(long position, long clock, int next, int cause) {
  /** Ends a list of switches, so that its last thread is never preempted. */
  public static final Switch NEVER = new Switch(Long.MAX_VALUE, 0, 0, 0);

  public boolean hasKnownCause() {
    int choice = cause >> Probe.SWITCH_CHOICE_SHIFT;
    return choice == 0
        || (cause == choice << Probe.SWITCH_CHOICE_SHIFT && Choice.numbered(choice) != null);
  }

  public boolean isWeakChoice() {
    int number = cause >> Probe.SWITCH_CHOICE_SHIFT;
    Choice choice = number == 0 ? null : Choice.numbered(number);
    return choice != null && choice.isOfWeakMemory();
  }

  public boolean isInterrupt() {
    return (cause & Probe.SWITCH_INTERRUPTED) == Probe.SWITCH_INTERRUPTED;
  }

  /** Whether the thread slept in the kernel or was interrupted, in code that has no hook. */
  public boolean isInUnseenCode() {
    return (cause & Probe.SWITCH_IN_KERNEL) != 0;
  }
}

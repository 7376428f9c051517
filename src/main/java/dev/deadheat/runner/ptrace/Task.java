package dev.deadheat.runner.ptrace;

import dev.deadheat.model.plan.ThreadName;
import org.jspecify.annotations.Nullable;

/** A thread of the program, as its tracer knows it. */
final class Task {
  enum State {
    /** Created, but not yet seen to stop. */
    NEW,
    STOPPED,
    /** In the program's code. At most one thread is. */
    RUNNING,
    /** In a system call, at whose end it will stop. */
    IN_KERNEL,
    GONE
  }

  final int tid;

  /** Its place in the order of creation; main is 0. */
  final int number;

  /** Null for a thread that a sanitizer keeps for itself. */
  final @Nullable ThreadName name;

  final long[] debugRegisters = new long[Breakpoints.DEBUG_REGISTERS];
  State state = State.NEW;
  int children;
  int forks;

  /** As of its last stop. */
  Registers registers = new Registers(new byte[Registers.BYTES]);

  /** The system call that it has entered and not left. */
  @Nullable SystemCall call;

  /** The one that it has left last. */
  SystemCall lastCall = new SystemCall(-1, 0, 0, 0, 0);

  /** Is delivered when it goes on. */
  int signal;

  /** The breakpoint that it has hit, and whose instruction it has yet to run; or 0. */
  long hitAt;

  /** Whether that was a debug register, which lets the instruction run once by itself. */
  boolean wasHardwareHit;

  /** Whether it was resumed at that breakpoint with no step, so that only its next stop tells. */
  boolean isLeavingHit;

  /** Whether a signal came first, so that its handler will return to the same breakpoint. */
  boolean isInterruptedAtHit;

  /** Whether it is running one instruction. */
  boolean isStepping;

  Task(int tid, int number, @Nullable ThreadName name) {
    this.tid = tid;
    this.number = number;
    this.name = name;
  }

  boolean isEnding() {
    return state == State.IN_KERNEL && call != null && (call.endsThread() || call.endsProcess());
  }
}

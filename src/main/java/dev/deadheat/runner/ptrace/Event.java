package dev.deadheat.runner.ptrace;

/** Something that a thread of the program has stopped for, or its end. */
record Event(Kind kind, Task task) {
  enum Kind {
    /** The program has been executed, and this is its only thread. */
    STARTED,
    /** At a breakpoint, before its instruction. */
    HIT,
    /** It has run the one instruction that it was asked to. */
    STEPPED,
    /** Before a system call. */
    ENTERING,
    /** After the system call {@link Task#lastCall}. */
    RETURNED,
    /** Before the delivery of its {@link Task#signal}. */
    SIGNALLED,
    /** For no reason of its own. */
    PAUSED,
    GONE
  }
}

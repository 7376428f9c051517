package dev.deadheat.runner.ptrace;

import org.jspecify.annotations.Nullable;

/**
 * Why a run has stopped.
 *
 * @param task null once the program has ended
 */
record Stop(Reason reason, @Nullable Task task) {
  enum Reason {
    /** Before the point that was asked for. */
    AT_POINT,
    /** At a debugger's breakpoint. */
    BREAKPOINT,
    /** After a debugger's single step. */
    STEPPED,
    /** A fatal signal, a heap fault, a race witness, a deadlock or the time limit. */
    FAILED,
    INTERRUPTED,
    ENDED
  }
}

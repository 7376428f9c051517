package dev.deadheat.runner.ptrace;

import java.util.Set;

/** A system call that a thread has entered. */
record SystemCall(long number, long first, long second, long third, long fourth) {
  /** What can end a sleep in the kernel. */
  enum Waker {
    /** Only another thread, or another process that shares the word. */
    FUTEX,
    CLOCK,
    /** A descriptor, a signal or a child. */
    EVENT
  }

  private static final int POLL = 7;
  private static final int MMAP = 9;
  private static final int MPROTECT = 10;
  private static final int MUNMAP = 11;
  private static final int SELECT = 23;
  private static final int SCHED_YIELD = 24;
  private static final int NANOSLEEP = 35;
  private static final int BIND = 49;
  private static final int LISTEN = 50;
  private static final int CLONE = 56;
  private static final int FORK = 57;
  private static final int VFORK = 58;
  private static final int EXIT = 60;
  private static final int FUTEX = 202;
  private static final int RESTART = 219;
  private static final int CLOCK_NANOSLEEP = 230;
  private static final int EXIT_GROUP = 231;
  private static final int EPOLL_WAIT = 232;
  private static final int PSELECT = 270;
  private static final int PPOLL = 271;
  private static final int EPOLL_PWAIT = 281;
  private static final int CLONE3 = 435;
  private static final int PROT_EXEC = 4;
  private static final int FUTEX_COMMAND = 0x7F;
  private static final int FUTEX_PRIVATE = 0x80;

  /** WAIT, LOCK_PI, WAIT_BITSET, WAIT_REQUEUE_PI and LOCK_PI2. */
  private static final Set<Long> FUTEX_WAITS = Set.of(0L, 6L, 9L, 11L, 13L);

  static SystemCall of(Registers registers) {
    return new SystemCall(
        registers.get(Registers.Name.SYSTEM_CALL),
        registers.get(Registers.Name.RDI),
        registers.get(Registers.Name.RSI),
        registers.get(Registers.Name.RDX),
        registers.get(Registers.Name.R10));
  }

  /** Whether a call that has left with this result will be made again: ERESTARTSYS and its kin. */
  static boolean isRestarted(long result) {
    return result <= -512 && result >= -516;
  }

  boolean mapsCode() {
    return (number == MMAP || number == MPROTECT) && (third & PROT_EXEC) != 0;
  }

  boolean unmaps() {
    return number == MUNMAP;
  }

  boolean forks() {
    return number == CLONE || number == FORK || number == VFORK || number == CLONE3;
  }

  /** A datagram server only binds. */
  boolean mayOpenService() {
    return number == BIND || number == LISTEN;
  }

  boolean yields() {
    return number == SCHED_YIELD;
  }

  boolean endsThread() {
    return number == EXIT;
  }

  boolean endsProcess() {
    return number == EXIT_GROUP;
  }

  boolean isFutexWait() {
    return number == FUTEX && FUTEX_WAITS.contains(second & FUTEX_COMMAND);
  }

  boolean isPrivateFutex() {
    return (second & FUTEX_PRIVATE) != 0;
  }

  Waker waker() {
    if (isFutexWait()) {
      return fourth == 0 ? Waker.FUTEX : Waker.CLOCK;
    }
    boolean isTimed =
        switch ((int) number) {
          case NANOSLEEP, CLOCK_NANOSLEEP, RESTART, SELECT, PSELECT -> true;
          case POLL -> (int) third >= 0;
          case PPOLL -> third != 0;
          case EPOLL_WAIT, EPOLL_PWAIT -> (int) fourth >= 0;
          default -> false;
        };
    return isTimed ? Waker.CLOCK : Waker.EVENT;
  }
}

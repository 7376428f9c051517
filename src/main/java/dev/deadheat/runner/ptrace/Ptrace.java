package dev.deadheat.runner.ptrace;

import dev.deadheat.model.run.Signals;
import dev.deadheat.os.Kill;
import dev.deadheat.os.Libc;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import org.jspecify.annotations.Nullable;

/**
 * The system calls of a tracer. Linux ties a tracee to one thread, so an object serves only the
 * thread that made it. A tracee can be killed at any moment; requests on it then do nothing.
 */
final class Ptrace implements AutoCloseable {
  /** How a stopped thread goes on. */
  enum Resumption {
    FREELY(7),
    ONE_INSTRUCTION(9),
    TO_SYSTEM_CALL(24);

    private final int request;

    Resumption(int request) {
      this.request = request;
    }
  }

  /** A wait status, and the thread that it is of. */
  record Report(int tid, int status) {
    boolean isStop() {
      return (status & 0xFF) == 0x7F;
    }

    int stopSignal() {
      return status >> 8 & 0xFF;
    }

    int event() {
      return status >>> 16;
    }
  }

  static final int SIGTRAP = 5;
  static final int SIGINFO_BYTES = 128;

  private static final int SYS_RT_SIGPROCMASK = 14;
  private static final int SYS_SCHED_YIELD = 24;
  private static final int SYS_WAIT4 = 61;
  private static final int SYS_KILL = 62;
  private static final int SYS_PTRACE = 101;
  private static final int SYS_RT_SIGTIMEDWAIT = 128;
  private static final int SYS_CLOCK_GETTIME = 228;
  private static final int POKEUSER = 6;
  private static final int GETREGS = 12;
  private static final int SETREGS = 13;
  private static final int GETFPREGS = 14;
  private static final int SETFPREGS = 15;
  private static final int GETEVENTMSG = 0x4201;
  private static final int GETSIGINFO = 0x4202;
  private static final int SEIZE = 0x4206;
  private static final int INTERRUPT = 0x4207;

  /** TRACESYSGOOD, TRACEFORK, TRACEVFORK, TRACECLONE, TRACEEXEC and EXITKILL. */
  private static final int OPTIONS = 0x1F | 0x100000;

  /** WNOHANG, __WALL and __WNOTHREAD: children of the JVM's other threads are not ours. */
  private static final int WAIT_FLAGS = 1 | 0x40000000 | 0x20000000;

  private static final int ECHILD = 10;
  private static final int DEBUG_REGISTERS_OFFSET = 848;
  private static final int FLOATING_STATE_BYTES = 512;
  private static final long SIGCHLD_BIT = 1L << 16;
  private static final long NANOS_A_SECOND = 1_000_000_000;

  /**
   * Most stops come this soon. Another thread of the JVM takes a SIGCHLD that comes just before the
   * wait begins, and the wait would then last its whole time.
   */
  private static final long POLLING_TIME = 200_000;

  private final Arena arena = Arena.ofConfined();
  private final Libc libc = new Libc(arena);
  private final MemorySegment buffer = arena.allocate(FLOATING_STATE_BYTES, Long.BYTES);
  private final MemorySegment childSignal = arena.allocateFrom(ValueLayout.JAVA_LONG, SIGCHLD_BIT);
  private boolean hasChildren;

  Ptrace() {
    // Blocked, SIGCHLD can be waited for with a time limit, which wait4 lacks.
    libc.syscall(SYS_RT_SIGPROCMASK, 0, childSignal.address(), 0, Long.BYTES);
  }

  Libc libc() {
    return libc;
  }

  /** Returns whether tracing is allowed. */
  boolean seize(int pid) {
    return libc.syscall(SYS_PTRACE, SEIZE, pid, 0, OPTIONS) == 0;
  }

  void resume(int tid, Resumption how, int signal) {
    libc.syscall(SYS_PTRACE, how.request, tid, 0, signal);
  }

  void interrupt(int tid) {
    libc.syscall(SYS_PTRACE, INTERRUPT, tid);
  }

  void kill(int pid) {
    Kill.byId(pid, id -> libc.syscall(SYS_KILL, id, Signals.KILL));
  }

  Registers registers(int tid) {
    return new Registers(fetch(GETREGS, tid, Registers.BYTES));
  }

  void setRegisters(int tid, Registers registers) {
    store(SETREGS, tid, registers.bytes());
  }

  /** As FXSAVE lays it out. */
  byte[] floatingState(int tid) {
    return fetch(GETFPREGS, tid, FLOATING_STATE_BYTES);
  }

  void setFloatingState(int tid, byte[] state) {
    store(SETFPREGS, tid, state);
  }

  byte[] signalInfo(int tid) {
    return fetch(GETSIGINFO, tid, SIGINFO_BYTES);
  }

  /** The {@code si_code} of the signal that the thread stopped for. */
  int signalCode(int tid) {
    libc.syscall(SYS_PTRACE, GETSIGINFO, tid, 0, buffer.address());
    return buffer.get(ValueLayout.JAVA_INT, 8);
  }

  /** The other thread of a clone, fork or exec event; 0 if the thread has died. */
  int otherThread(int tid) {
    boolean isRead = libc.syscall(SYS_PTRACE, GETEVENTMSG, tid, 0, buffer.address()) == 0;
    return isRead ? buffer.get(ValueLayout.JAVA_INT, 0) : 0;
  }

  /** Returns whether the machine has the register. */
  boolean setDebugRegister(int tid, int number, long value) {
    long offset = DEBUG_REGISTERS_OFFSET + (long) number * Long.BYTES;
    return libc.syscall(SYS_PTRACE, POKEUSER, tid, offset, value) == 0;
  }

  /** Null if nothing happens within about this long. */
  @Nullable Report await(long nanos) {
    long start = System.nanoTime();
    Report report = poll();
    while (report == null && System.nanoTime() - start < Math.min(nanos, POLLING_TIME)) {
      libc.syscall(SYS_SCHED_YIELD);
      report = poll();
    }
    if (report != null || nanos <= POLLING_TIME) {
      return report;
    }
    buffer.set(ValueLayout.JAVA_LONG, 0, nanos / NANOS_A_SECOND);
    buffer.set(ValueLayout.JAVA_LONG, Long.BYTES, nanos % NANOS_A_SECOND);
    libc.syscall(SYS_RT_SIGTIMEDWAIT, childSignal.address(), 0, buffer.address(), Long.BYTES);
    return poll();
  }

  /** As of the last wait. */
  boolean hasChildren() {
    return hasChildren;
  }

  private @Nullable Report poll() {
    long tid = libc.syscall(SYS_WAIT4, -1, buffer.address(), WAIT_FLAGS, 0);
    hasChildren = tid != -ECHILD;
    return tid > 0 ? new Report((int) tid, buffer.get(ValueLayout.JAVA_INT, 0)) : null;
  }

  /** The processor time of a whole process, in nanoseconds; 0 once it has gone. */
  long workOf(int pid) {
    int clock = ~pid << 3 | 2;
    if (libc.syscall(SYS_CLOCK_GETTIME, clock, buffer.address()) != 0) {
      return 0;
    }
    return buffer.get(ValueLayout.JAVA_LONG, 0) * NANOS_A_SECOND
        + buffer.get(ValueLayout.JAVA_LONG, Long.BYTES);
  }

  private byte[] fetch(int request, int tid, int length) {
    boolean isRead = libc.syscall(SYS_PTRACE, request, tid, 0, buffer.address()) == 0;
    return isRead ? buffer.asSlice(0, length).toArray(ValueLayout.JAVA_BYTE) : new byte[length];
  }

  private void store(int request, int tid, byte[] bytes) {
    buffer.copyFrom(MemorySegment.ofArray(bytes));
    libc.syscall(SYS_PTRACE, request, tid, 0, buffer.address());
  }

  @Override
  public void close() {
    arena.close();
  }
}

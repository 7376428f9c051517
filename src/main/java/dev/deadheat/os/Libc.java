package dev.deadheat.os;

import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.lang.invoke.MethodHandle;
import java.util.Arrays;

/** Calls the C library. One handle serves every function, because making one is slow. */
@SuppressWarnings("restricted")
public final class Libc {
  private static final int MOST_ARGUMENTS = 6;
  private static final Linker LINKER = Linker.nativeLinker();
  private static final ValueLayout WORD = ValueLayout.JAVA_LONG;
  private static final MethodHandle CALL =
      LINKER.downcallHandle(
          FunctionDescriptor.of(WORD, WORD, WORD, WORD, WORD, WORD, WORD),
          Linker.Option.captureCallState("errno"));
  private static final MemorySegment SYSCALL = function("syscall");

  private final MemorySegment errno;

  public Libc(Arena arena) {
    errno = arena.allocate(Linker.Option.captureStateLayout());
  }

  /** For functions that take integers and pointers, and return an int. */
  public int call(String name, long... arguments) {
    return (int) invoke(function(name), Arrays.copyOf(arguments, MOST_ARGUMENTS));
  }

  /** As the kernel answers: an error is its negated number. */
  public long syscall(long... numberAndArguments) {
    long result = invoke(SYSCALL, Arrays.copyOf(numberAndArguments, MOST_ARGUMENTS));
    return result == -1 ? -errno.get(ValueLayout.JAVA_INT, 0) : result;
  }

  private long invoke(MemorySegment function, long[] words) {
    try {
      return (long)
          CALL.invokeExact(
              function, errno, words[0], words[1], words[2], words[3], words[4], words[5]);
    } catch (Throwable e) {
      throw new IllegalStateException(e);
    }
  }

  private static MemorySegment function(String name) {
    return LINKER.defaultLookup().findOrThrow(name);
  }
}

package dev.deadheat.runner.gdb;

import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;

/** Until it is closed, Deadheat ignores Ctrl-C, as a shell does while its command runs. */
final class IgnoredInterrupt implements AutoCloseable {
  private static final int SIGINT = 2;
  private static final long SIG_IGN = 1;
  private static final int SIGACTION_BYTES = 152;

  @SuppressWarnings("restricted")
  private static final MethodHandle SIGACTION =
      Linker.nativeLinker()
          .downcallHandle(
              Linker.nativeLinker().defaultLookup().findOrThrow("sigaction"),
              FunctionDescriptor.ofVoid(JAVA_INT, ADDRESS, ADDRESS));

  private final MemorySegment earlier = action();

  IgnoredInterrupt() {
    MemorySegment ignore = action();
    ignore.set(JAVA_LONG, 0, SIG_IGN);
    install(ignore, earlier);
  }

  private static MemorySegment action() {
    return Arena.ofAuto().allocate(SIGACTION_BYTES, Long.BYTES);
  }

  private static void install(MemorySegment wanted, MemorySegment replaced) {
    try {
      SIGACTION.invokeExact(SIGINT, wanted, replaced);
    } catch (Throwable e) {
      throw new IllegalStateException(e);
    }
  }

  @Override
  public void close() {
    install(earlier, MemorySegment.NULL);
  }
}

package dev.deadheat.runner.gdb;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import dev.deadheat.model.run.Signals;
import dev.deadheat.os.Libc;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;

/** Until it is closed, Deadheat ignores Ctrl-C, as a shell does while its command runs. */
final class IgnoredInterrupt implements AutoCloseable {

  private static final long SIG_IGN = 1;
  private static final int SIGACTION_BYTES = 152;

  private final Arena arena = Arena.ofShared();
  private final Libc libc = new Libc(arena);
  private final MemorySegment earlier = arena.allocate(SIGACTION_BYTES, Long.BYTES);

  IgnoredInterrupt() {
    MemorySegment ignore = arena.allocate(SIGACTION_BYTES, Long.BYTES);
    ignore.set(JAVA_LONG, 0, SIG_IGN);
    libc.call("sigaction", Signals.INTERRUPT, ignore.address(), earlier.address());
  }

  @Override
  public void close() {
    libc.call("sigaction", Signals.INTERRUPT, earlier.address(), 0);
    arena.close();
  }
}

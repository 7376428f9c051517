package dev.deadheat.runner.protocol;

import java.io.IOException;
import java.io.RandomAccessFile;
import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * The memory that a run's processes share. It mirrors probe/ipc/processes.h, and the probe follows
 * children only if it is there.
 */
public final class ProcessRecord {
  /** What becomes of a child that is about to die. */
  public enum Fate {
    ENDS_RUN(2),
    DIES(3),
    /** It exits with 0 instead. */
    IS_SPARED(4);

    private final int code;

    Fate(int code) {
      this.code = code;
    }
  }

  private static final int IS_SCRIPT = 0;
  private static final int IS_PREBUILT = 8;
  private static final int PATCHES_ON_REQUEST = 16;
  private static final int DEATH = 24;
  private static final int SWITCHES_PLAYED = 32;
  private static final int PLACES = 256;
  private static final int PLACE_BYTES = 64;
  private static final int MAX_PROCESSES = 1024;
  private static final int SIZE = 1 << 17;

  private static final int DEATH_ASKED = 1;

  private final ByteBuffer memory;

  public ProcessRecord(Path file, boolean isScript, boolean isPrebuilt, boolean patchesOnRequest)
      throws IOException {
    try (RandomAccessFile opened = new RandomAccessFile(file.toFile(), "rw")) {
      memory =
          opened
              .getChannel()
              .map(FileChannel.MapMode.READ_WRITE, 0, SIZE)
              .order(ByteOrder.LITTLE_ENDIAN);
    }
    memory
        .putLong(IS_SCRIPT, isScript ? 1 : 0)
        .putLong(IS_PREBUILT, isPrebuilt ? 1 : 0)
        .putLong(PATCHES_ON_REQUEST, patchesOnRequest ? 1 : 0);
  }

  /** If so, its failure is in the ring, and it waits for its fate. */
  public boolean isChildDying() {
    boolean isAsked = memory.getInt(DEATH) == DEATH_ASKED;
    VarHandle.acquireFence();
    return isAsked;
  }

  public void decide(Fate fate) {
    memory.putInt(DEATH, fate.code);
  }

  /** Only while a run is under way. */
  public Stream<ProcessHandle> all() {
    return IntStream.range(0, MAX_PROCESSES)
        .map(place -> memory.getInt(PLACES + place * PLACE_BYTES))
        .filter(id -> id > 1)
        .boxed()
        .flatMap(id -> ProcessHandle.of(id).stream());
  }

  public long switchesPlayed() {
    return memory.getLong(SWITCHES_PLAYED);
  }
}

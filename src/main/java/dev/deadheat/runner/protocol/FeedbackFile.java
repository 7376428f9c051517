package dev.deadheat.runner.protocol;

import dev.deadheat.model.run.FeedbackSink;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.util.Arrays;

/** The memory in which a run leaves its feedback. It mirrors probe/ipc/feedback.h. */
public final class FeedbackFile {
  private static final int MAX_COUNTERS = 1 << 25;
  private static final int MAX_TAKEN = 1 << 18;
  private static final int COMPARISON_BYTES = 1 << 20;

  private static final int TAKEN_COUNT = 0;
  private static final int COMPARED_BYTES = 8;
  private static final int TAKEN = 8192;
  private static final int TAKEN_BYTES = 16;
  private static final int COMPARED = TAKEN + MAX_TAKEN * TAKEN_BYTES;
  private static final int COUNTERS = COMPARED + COMPARISON_BYTES;

  /** AFL's: how often a run took a branch counts only by which of these it reached. */
  private static final int[] RANGES = {1, 2, 3, 4, 8, 16, 32, 128};

  private final ByteBuffer memory;

  public FeedbackFile(Path file) throws IOException {
    try (RandomAccessFile opened = new RandomAccessFile(file.toFile(), "rw")) {
      memory =
          opened
              .getChannel()
              .map(FileChannel.MapMode.READ_WRITE, 0, COUNTERS + MAX_COUNTERS)
              .order(ByteOrder.LITTLE_ENDIAN);
    }
  }

  /** Leaves the memory clear for the next run. A run may have died in the middle of any entry. */
  public void drain(FeedbackSink sink) {
    int taken = Math.clamp(memory.getLong(TAKEN_COUNT), 0, MAX_TAKEN);
    for (int entry = TAKEN; entry < TAKEN + taken * TAKEN_BYTES; entry += TAKEN_BYTES) {
      int counter = COUNTERS + Math.floorMod(memory.getLong(entry + Long.BYTES), MAX_COUNTERS);
      int count = Byte.toUnsignedInt(memory.get(counter));
      if (count > 0) {
        sink.branch(memory.getLong(entry) * RANGES.length + rangeOf(count));
        memory.put(counter, (byte) 0);
      }
    }
    int size = Math.clamp(memory.getLong(COMPARED_BYTES), 0, COMPARISON_BYTES);
    if (size > 0) {
      drainComparisons(memory.slice(COMPARED, size), sink);
      memory.put(COMPARED, new byte[size]);
    }
    memory.putLong(TAKEN_COUNT, 0).putLong(COMPARED_BYTES, 0);
  }

  private static int rangeOf(int count) {
    int found = Arrays.binarySearch(RANGES, count);
    return found >= 0 ? found : -found - 2;
  }

  private static void drainComparisons(ByteBuffer entries, FeedbackSink sink) {
    while (entries.remaining() > 2) {
      byte[] left = new byte[Byte.toUnsignedInt(entries.get())];
      byte[] right = new byte[Byte.toUnsignedInt(entries.get())];
      if (right.length == 0 || left.length + right.length > entries.remaining()) {
        return;
      }
      entries.get(left).get(right);
      sink.comparison(left, right);
    }
  }
}

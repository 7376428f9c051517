package dev.deadheat.runner.protocol;

import dev.deadheat.model.probe.Probe;
import dev.deadheat.model.probe.Probe.Feedback;
import dev.deadheat.model.probe.Probe.TakenBranch;
import dev.deadheat.model.run.FeedbackSink;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.Arrays;

/** The memory in which a run leaves its feedback: {@code struct feedback}. */
public final class FeedbackFile {

  /** AFL's: how often a run took a branch counts only by which of these it reached. */
  private static final int[] RANGES = {1, 2, 3, 4, 8, 16, 32, 128};

  private final ByteBuffer memory;

  public FeedbackFile(Path file) throws IOException {
    memory = SharedMemory.map(file, Feedback.SIZEOF);
  }

  /** Leaves the memory clear for the next run. A run may have died in the middle of any entry. */
  public void drain(FeedbackSink sink) {
    int taken = Math.clamp(memory.getLong(Feedback.TAKEN_COUNT), 0, Probe.MAX_TAKEN);
    for (int index = 0; index < taken; index++) {
      int entry = Feedback.TAKEN + index * TakenBranch.SIZEOF;
      int counter =
          Feedback.COUNTERS
              + Math.floorMod(memory.getLong(entry + TakenBranch.COUNTER), Probe.MAX_COUNTERS);
      int count = Byte.toUnsignedInt(memory.get(counter));
      if (count > 0) {
        sink.branch(memory.getLong(entry + TakenBranch.NAME) * RANGES.length + rangeOf(count));
        memory.put(counter, (byte) 0);
      }
    }
    int size = Math.clamp(memory.getLong(Feedback.COMPARED_BYTES), 0, Probe.COMPARISON_BYTES);
    if (size > 0) {
      drainComparisons(memory.slice(Feedback.COMPARED, size), sink);
      memory.put(Feedback.COMPARED, new byte[size]);
    }
    memory.putLong(Feedback.TAKEN_COUNT, 0).putLong(Feedback.COMPARED_BYTES, 0);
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

package dev.deadheat.patch;

import dev.deadheat.model.probe.Probe;
import it.unimi.dsi.fastutil.ints.IntArrayList;
import it.unimi.dsi.fastutil.ints.IntList;
import java.nio.ByteBuffer;
import java.util.BitSet;

/** Where each old instruction lies in the copy, in the form that the probe reads. */
final class AddressMap {
  private static final int BLOCK_BYTES = Probe.IMAGE_BLOCK_BYTES;

  private final int[] starts;
  private final int[] ranks;
  private final IntList offsets = new IntArrayList();

  AddressMap(BitSet instructions, int textSize) {
    starts = new int[textSize / BLOCK_BYTES + 1];
    ranks = new int[starts.length];
    instructions.stream()
        .forEach(offset -> starts[offset / BLOCK_BYTES] |= 1 << (offset % BLOCK_BYTES));
    for (int block = 1; block < starts.length; block++) {
      ranks[block] = ranks[block - 1] + Integer.bitCount(starts[block - 1]);
    }
  }

  /** Instructions are added in their old order. */
  void add(int offsetInCopy) {
    offsets.add(offsetInCopy);
  }

  /** -1 if no instruction was copied from there. */
  int copyOf(int offset) {
    int upToHere =
        offset < 0 ? 0 : starts[offset / BLOCK_BYTES] << (BLOCK_BYTES - 1 - offset % BLOCK_BYTES);
    return upToHere >= 0
        ? -1
        : offsets.getInt(ranks[offset / BLOCK_BYTES] + Integer.bitCount(upToHere) - 1);
  }

  int blockCount() {
    return starts.length;
  }

  int instructionCount() {
    return offsets.size();
  }

  void writeTo(ByteBuffer image) {
    for (int block = 0; block < starts.length; block++) {
      image.putInt(starts[block]).putInt(ranks[block]);
    }
    offsets.forEach(image::putInt);
  }
}

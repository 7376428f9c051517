package dev.deadheat.patch;

import dev.deadheat.binary.x86.Disassembly;
import it.unimi.dsi.fastutil.ints.IntArrayList;
import it.unimi.dsi.fastutil.ints.IntList;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;

/**
 * The old text with each copied function emptied, but for jumps to the copy wherever it can be
 * entered. An entry with no room for a jump keeps a trap, which the probe follows more slowly.
 */
final class Redirects {
  private static final byte TRAP = (byte) 0xCC;
  private static final byte RETURN = (byte) 0xC3;
  private static final int LONG_JUMP = 5;
  private static final int SHORT_JUMP = 2;
  private static final int MOST_PADDING = 15;

  private final Text text;
  private final Copier copier;
  private final ByteBuffer bytes;
  private final BitSet free = new BitSet();
  private final IntList fixes = new IntArrayList();

  Redirects(Text text, Survey survey, Copier copier) {
    this.text = text;
    this.copier = copier;
    bytes = ByteBuffer.wrap(text.bytes().clone()).order(ByteOrder.LITTLE_ENDIAN);
    List<Body> bodies = survey.bodies();
    for (int i = 0; i < bodies.size(); i++) {
      Body body = bodies.get(i);
      if (!body.isLeftAlone) {
        Arrays.fill(bytes.array(), body.start, body.end, TRAP);
        int next = i + 1 < bodies.size() ? bodies.get(i + 1).start : body.end;
        free.set(body.start, isUnusedPadding(body, next) ? next : body.end);
      }
    }
    BitSet entries = survey.entries();
    free.andNot(entries);
    IntList cramped = new IntArrayList();
    for (int entry : entries.stream().toArray()) {
      if (take(entry + 1, LONG_JUMP - 1)) {
        jump(entry, entry);
      } else if (text.bytes()[entry] == RETURN) {
        bytes.put(entry, RETURN);
      } else if (take(entry + 1, SHORT_JUMP - 1)) {
        cramped.add(entry);
      }
    }
    cramped.forEach(this::jumpByWayOfSlot);
  }

  byte[] bytes() {
    return bytes.array();
  }

  /** The offsets of the displacements that point into the copy. */
  IntList fixes() {
    return fixes;
  }

  private boolean isUnusedPadding(Body body, int next) {
    return !body.runsOn
        && next - body.end <= MOST_PADDING
        && text.between(body.end, next).stream().allMatch(Disassembly::isPadding);
  }

  private boolean take(int start, int length) {
    if (free.nextClearBit(start) < start + length) {
      return false;
    }
    free.clear(start, start + length);
    return true;
  }

  private void jumpByWayOfSlot(int entry) {
    int from = entry + SHORT_JUMP;
    for (int slot = Math.max(0, from + Byte.MIN_VALUE); slot <= from + Byte.MAX_VALUE; slot++) {
      if (take(slot, LONG_JUMP)) {
        bytes.put(entry, (byte) 0xEB).put(entry + 1, (byte) (slot - from));
        jump(slot, entry);
        return;
      }
    }
  }

  private void jump(int at, int entry) {
    bytes
        .put(at, (byte) 0xE9)
        .putInt(at + 1, (int) (copier.entryOf(entry) - (text.start() + at + LONG_JUMP)));
    fixes.add(at + 1);
  }
}

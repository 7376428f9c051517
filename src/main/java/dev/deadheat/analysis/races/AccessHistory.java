package dev.deadheat.analysis.races;

import dev.deadheat.model.run.Step;
import it.unimi.dsi.fastutil.longs.Long2ObjectMap;
import it.unimi.dsi.fastutil.longs.Long2ObjectOpenHashMap;
import java.util.function.BiConsumer;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/**
 * The accesses worth remembering at each address. Its size follows the memory touched, and not the
 * length of the run.
 *
 * <p>Memory is a tree of cells of 2 MB, 32 KB, 512 bytes and 8 bytes. An access is kept in cells of
 * about its own length, so a large {@code memset} or {@code free} costs little.
 */
final class AccessHistory {
  private static final int WORD_SHIFT = 3;
  private static final int LEVEL_SHIFT = 6;
  private static final int TOP_SHIFT = WORD_SHIFT + 3 * LEVEL_SHIFT;
  private static final int PARTS = 1 << LEVEL_SHIFT;
  private static final int LONGEST_WORD_ACCESS = 16;
  private static final int MOST_CELLS_AN_ACCESS = 16;

  /** About 200 MB. Later memory is compared with what is known, but not remembered. */
  private static final int MOST_ACCESSES = 1_500_000;

  /** What a cell with parts weighs, in accesses. */
  private static final int WEIGHT_OF_PARTS = 2;

  private static final @Nullable Cell[] NO_PARTS = {};

  private static final class Cell {
    final AccessList accesses = new AccessList();
    final @Nullable Cell[] parts;

    Cell(int shift) {
      parts = shift == WORD_SHIFT ? NO_PARTS : new Cell[PARTS];
    }
  }

  private final Long2ObjectMap<Cell> tops = new Long2ObjectOpenHashMap<>();
  private int size;

  /** Shows {@code rivals} the remembered accesses of rivals that overlap, then remembers. */
  void add(Access access, BiConsumer<Access, Access> rivals) {
    Step step = access.step();
    long end = step.address() + step.size() - 1;
    if (step.size() == 0) {
      return;
    }
    long tag = AccessList.tagOf(step);
    int home = shiftFor(step.size());
    for (long number = step.address() >>> TOP_SHIFT; number <= end >>> TOP_SHIFT; number++) {
      Cell top = tops.get(number);
      if (top == null && size < MOST_ACCESSES) {
        top = newCell(TOP_SHIFT);
        tops.put(number, top);
      }
      if (top != null) {
        add(top, number << TOP_SHIFT, TOP_SHIFT, home, access, tag, rivals);
      }
    }
  }

  private void add(
      Cell cell,
      long start,
      int shift,
      int home,
      Access access,
      long tag,
      BiConsumer<Access, Access> rivals) {
    Step step = access.step();
    cell.accesses.showRivals(access, tag, rivals);
    if (shift == home && cell.accesses.remember(access, tag)) {
      size++;
    }
    if (shift == WORD_SHIFT) {
      return;
    }
    int partShift = shift - LEVEL_SHIFT;
    int last = partAt(cell, step.address() + step.size() - 1 - start, partShift);
    for (int i = Math.max(0, partAt(cell, step.address() - start, partShift)); i <= last; i++) {
      Cell part = cell.parts[i];
      if (part == null && partShift >= home && size < MOST_ACCESSES) {
        part = newCell(partShift);
        cell.parts[i] = part;
      }
      if (part != null) {
        add(part, start + ((long) i << partShift), partShift, home, access, tag, rivals);
      }
    }
  }

  void forget(long address, long length) {
    long first = address >>> TOP_SHIFT;
    long last = (address + length - 1) >>> TOP_SHIFT;
    long[] numbers =
        last - first < tops.size()
            ? LongStream.rangeClosed(first, last).toArray()
            : tops.keySet().toLongArray();
    for (long number : numbers) {
      Cell top = number >= first && number <= last ? tops.get(number) : null;
      if (top != null) {
        forget(top, number << TOP_SHIFT, TOP_SHIFT, address, address + length - 1);
      }
    }
  }

  private void forget(Cell cell, long start, int shift, long address, long end) {
    size -=
        cell.accesses.removeIf(
            old ->
                shift == WORD_SHIFT
                    || (old.address() <= end && address < old.address() + old.size()));
    int partShift = shift - LEVEL_SHIFT;
    int last = partAt(cell, end - start, partShift);
    for (int i = Math.max(0, partAt(cell, address - start, partShift)); i <= last; i++) {
      Cell part = cell.parts[i];
      long partStart = start + ((long) i << partShift);
      if (part != null) {
        forget(part, partStart, partShift, address, end);
        if (address <= partStart && partStart + (1L << partShift) - 1 <= end) {
          size -= weightOf(part);
          cell.parts[i] = null;
        }
      }
    }
  }

  private Cell newCell(int shift) {
    Cell cell = new Cell(shift);
    size += weightOf(cell);
    return cell;
  }

  private static int weightOf(Cell cell) {
    return cell.parts.length == 0 ? 0 : WEIGHT_OF_PARTS;
  }

  /** The level at which an access of this length is kept. */
  private static int shiftFor(int length) {
    int shift = length <= LONGEST_WORD_ACCESS ? WORD_SHIFT : WORD_SHIFT + LEVEL_SHIFT;
    while (shift < TOP_SHIFT && length > MOST_CELLS_AN_ACCESS << shift) {
      shift += LEVEL_SHIFT;
    }
    return shift;
  }

  /** -1 before the cell and for a word; the last part beyond the cell. */
  private static int partAt(Cell cell, long offset, int partShift) {
    return Math.clamp(offset >> partShift, -1, cell.parts.length - 1);
  }
}

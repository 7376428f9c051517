package dev.deadheat.binary.elf;

import java.util.Comparator;
import java.util.List;

/**
 * The stretches of code that {@code .eh_frame} describes. Stripping keeps them, so they are how
 * functions are found. A function's cold part and a whole PLT each have an entry, too.
 */
public final class UnwindTable {
  /**
   * The code from {@code start} up to, and without, {@code end}. It lies in one executable segment.
   *
   * @param landingPads where exceptions and cancellation enter the code; sorted and distinct
   */
  public record Entry(long start, long end, List<Long> landingPads) {}

  private final List<Entry> entries;

  private UnwindTable(List<Entry> entries) {
    this.entries = entries;
  }

  /** Leaves out the entries that are damaged, or whose landing pads cannot be read. */
  public static UnwindTable of(ElfFile file) {
    return new UnwindTable(
        new UnwindParser(file)
            .parse().stream().sorted(Comparator.comparingLong(Entry::start)).toList());
  }

  /** Sorted by start. */
  public List<Entry> entries() {
    return entries;
  }
}

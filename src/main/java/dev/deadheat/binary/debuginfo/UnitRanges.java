package dev.deadheat.binary.debuginfo;

import dev.deadheat.binary.elf.ElfFile;
import java.nio.ByteBuffer;
import java.util.OptionalLong;

/** Finds the compilation unit of some code by the table in {@code .debug_aranges}. */
final class UnitRanges {
  /** A set has a length, a version and its unit's offset, and is then padded to this. */
  private static final int HEADER_OF_A_SET = 16;

  private static final int UNIT_IN_HEADER = 6;
  private static final int RANGE = 16;

  private UnitRanges() {}

  /** Its offset in {@code .debug_info}. */
  static OptionalLong unitAt(ElfFile file, long address) {
    ByteBuffer table = file.contentOf(".debug_aranges");
    for (long set = 0; set + HEADER_OF_A_SET <= table.limit(); ) {
      long end = set + Integer.BYTES + Integer.toUnsignedLong(table.getInt((int) set));
      for (int at = (int) set + HEADER_OF_A_SET;
          at + RANGE <= Math.min(end, table.limit());
          at += RANGE) {
        if (new ElfFile.Range(table.getLong(at), table.getLong(at + Long.BYTES))
            .contains(address)) {
          return OptionalLong.of(Integer.toUnsignedLong(table.getInt((int) set + UNIT_IN_HEADER)));
        }
      }
      set = end;
    }
    return OptionalLong.empty();
  }
}

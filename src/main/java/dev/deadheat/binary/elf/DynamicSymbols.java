package dev.deadheat.binary.elf;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** The dynamic symbols, found as the loader finds them: the file needs no section headers. */
final class DynamicSymbols {
  private static final long DT_PLTRELSZ = 2;
  private static final long DT_STRTAB = 5;
  private static final long DT_SYMTAB = 6;
  private static final long DT_RELA = 7;
  private static final long DT_RELASZ = 8;
  private static final long DT_STRSZ = 10;
  private static final long DT_JMPREL = 23;
  private static final long R_X86_64_RELATIVE = 8;
  private static final int ENTRY_SIZE = 24;
  private static final int RELOCATION_INFO_OFFSET = 8;
  private static final int RELOCATION_ADDEND_OFFSET = 16;
  private static final int RELOCATION_SYMBOL_OFFSET = 12;
  private static final int SYMBOL_SECTION_OFFSET = 6;
  private static final int SYMBOL_VALUE_OFFSET = 8;

  private final ElfFile file;
  private final Map<Long, Long> symbolIndexBySlot = new HashMap<>();
  private final ByteBuffer symbols;

  DynamicSymbols(ElfFile file) {
    this.file = file;
    readRelocations(table(DT_RELA, value(DT_RELASZ)));
    readRelocations(table(DT_JMPREL, value(DT_PLTRELSZ)));
    // No tag gives the table's size, but every symbol that the code uses has a relocation.
    long used = symbolIndexBySlot.values().stream().mapToLong(index -> index + 1).max().orElse(0);
    long size = file.section(".dynsym").map(ElfFile.Range::size).orElse(used * ENTRY_SIZE);
    symbols = table(DT_SYMTAB, size);
  }

  Set<String> undefinedNames() {
    Set<String> names = new LinkedHashSet<>();
    for (int at = ENTRY_SIZE; at <= symbols.limit() - ENTRY_SIZE; at += ENTRY_SIZE) {
      if (!isDefined(at) && symbols.getInt(at) != 0) {
        names.add(file.dynamicString(Integer.toUnsignedLong(symbols.getInt(at))));
      }
    }
    return Collections.unmodifiableSet(names);
  }

  Map<String, Long> definedAmong(List<String> names) {
    Map<String, Long> found = new HashMap<>();
    long strings = value(DT_STRTAB);
    String table = new String(file.bytesAt(strings, (int) value(DT_STRSZ)), ISO_8859_1);
    for (int at = ENTRY_SIZE; at <= symbols.limit() - ENTRY_SIZE; at += ENTRY_SIZE) {
      int start = symbols.getInt(at);
      for (String name : names) {
        if (table.startsWith(name, start)
            && table.startsWith("\0", start + name.length())
            && isDefined(at)) {
          found.put(name, symbols.getLong(at + SYMBOL_VALUE_OFFSET));
        }
      }
    }
    return found;
  }

  Map<Long, Long> definedSlots() {
    Map<Long, Long> slots = new HashMap<>();
    file.section(".got").ifPresent(got -> addRelativeSlots(got, slots));
    symbolIndexBySlot.forEach(
        (slot, index) -> {
          long at = index * ENTRY_SIZE;
          if (at <= symbols.limit() - ENTRY_SIZE && isDefined((int) at)) {
            slots.put(slot, symbols.getLong((int) at + SYMBOL_VALUE_OFFSET));
          }
        });
    return Collections.unmodifiableMap(slots);
  }

  /** Rust calls its own functions through these. Outside the table they could be variables. */
  private void addRelativeSlots(ElfFile.Range got, Map<Long, Long> slots) {
    ByteBuffer table = table(DT_RELA, value(DT_RELASZ));
    for (int at = 0; at <= table.limit() - ENTRY_SIZE; at += ENTRY_SIZE) {
      if (table.getLong(at + RELOCATION_INFO_OFFSET) == R_X86_64_RELATIVE
          && got.contains(table.getLong(at))) {
        slots.put(table.getLong(at), table.getLong(at + RELOCATION_ADDEND_OFFSET));
      }
    }
  }

  private boolean isDefined(int at) {
    return symbols.getShort(at + SYMBOL_SECTION_OFFSET) != 0;
  }

  private void readRelocations(ByteBuffer table) {
    for (int at = 0; at <= table.limit() - ENTRY_SIZE; at += ENTRY_SIZE) {
      long index = Integer.toUnsignedLong(table.getInt(at + RELOCATION_SYMBOL_OFFSET));
      if (index != 0) {
        symbolIndexBySlot.put(table.getLong(at), index);
      }
    }
  }

  private ByteBuffer table(long tag, long size) {
    long address = value(tag);
    int length = address == 0 ? 0 : Math.clamp(size, 0, Integer.MAX_VALUE);
    return ByteBuffer.wrap(file.bytesAt(address, length)).order(ByteOrder.LITTLE_ENDIAN);
  }

  private long value(long tag) {
    return file.dynamicValues(tag).stream().findFirst().orElse(0L);
  }
}

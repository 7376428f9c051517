package dev.deadheat.binary.elf;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.deadheat.binary.elf.ElfFile.Range;
import dev.deadheat.binary.elf.ElfReader.Relocation;
import dev.deadheat.binary.elf.ElfReader.SymbolEntry;
import java.nio.ByteBuffer;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;

/** The dynamic symbols, found as the loader finds them: the file needs no section headers. */
final class DynamicSymbols {
  private static final long DT_PLTRELSZ = 2;
  private static final long DT_SYMTAB = 6;
  private static final long DT_RELA = 7;
  private static final long DT_RELASZ = 8;
  private static final long DT_STRSZ = 10;
  private static final long DT_JMPREL = 23;
  private static final int R_X86_64_RELATIVE = 8;

  private final ElfFile file;
  private final Map<Long, Integer> symbolIndexBySlot = new HashMap<>();
  private final List<Relocation> dataRelocations;
  private final List<SymbolEntry> symbols;

  DynamicSymbols(ElfFile file) {
    this.file = file;
    dataRelocations = ElfReader.relocations(table(DT_RELA, file.dynamicValue(DT_RELASZ)));
    addSlots(dataRelocations);
    addSlots(ElfReader.relocations(table(DT_JMPREL, file.dynamicValue(DT_PLTRELSZ))));
    // No tag gives the table's size, but every symbol that the code uses has a relocation.
    long used = symbolIndexBySlot.values().stream().mapToLong(index -> index + 1L).max().orElse(0);
    long size = file.section(".dynsym").map(Range::size).orElse(used * ElfReader.SYMBOL_SIZE);
    symbols = ElfReader.symbols(table(DT_SYMTAB, size));
  }

  Set<String> names(boolean areDefined) {
    return symbols.stream()
        .filter(symbol -> symbol.isDefined() == areDefined && symbol.name() != 0)
        .map(symbol -> file.dynamicString(symbol.name()))
        .collect(Collectors.toCollection(LinkedHashSet::new));
  }

  Map<String, List<SymbolEntry>> definitions() {
    return symbols.stream()
        .filter(SymbolEntry::isDefined)
        .collect(Collectors.groupingBy(symbol -> file.dynamicString(symbol.name())));
  }

  Map<String, Long> definedAmong(List<String> names) {
    Map<String, Long> found = new HashMap<>();
    String table =
        ISO_8859_1.decode(table(ElfFile.DT_STRTAB, file.dynamicValue(DT_STRSZ))).toString();
    for (SymbolEntry symbol : symbols) {
      int start = (int) symbol.name();
      for (String name : names) {
        if (table.startsWith(name, start)
            && table.startsWith("\0", start + name.length())
            && symbol.isDefined()) {
          found.put(name, symbol.address());
        }
      }
    }
    return found;
  }

  Optional<String> nameIn(long slot) {
    return symbolIn(slot).map(symbol -> file.dynamicString(symbol.name()));
  }

  Map<Long, Long> definedSlots() {
    Map<Long, Long> slots = new HashMap<>();
    // Rust calls its own functions through these. Outside the table they could be variables.
    Range got = file.section(".got").orElse(new Range(0, 0));
    for (Relocation relocation : dataRelocations) {
      if (relocation.type() == R_X86_64_RELATIVE && got.contains(relocation.place())) {
        slots.put(relocation.place(), relocation.addend());
      }
    }
    for (long slot : symbolIndexBySlot.keySet()) {
      symbolIn(slot)
          .filter(SymbolEntry::isDefined)
          .ifPresent(symbol -> slots.put(slot, symbol.address()));
    }
    return Collections.unmodifiableMap(slots);
  }

  private Optional<SymbolEntry> symbolIn(long slot) {
    return Optional.ofNullable(symbolIndexBySlot.get(slot))
        .filter(index -> index < symbols.size())
        .map(symbols::get);
  }

  private void addSlots(List<Relocation> relocations) {
    for (Relocation relocation : relocations) {
      if (relocation.symbol() > 0) {
        symbolIndexBySlot.put(relocation.place(), relocation.symbol());
      }
    }
  }

  private ByteBuffer table(long tag, long size) {
    long address = file.dynamicValue(tag);
    return ElfReader.littleEndian(file.bytesAt(address, address == 0 ? 0 : size));
  }
}

package dev.deadheat.binary.elf;

import dev.deadheat.binary.elf.ElfFile.Symbol;
import dev.deadheat.binary.elf.ElfReader.Section;
import dev.deadheat.binary.elf.ElfReader.SymbolEntry;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** A file's defined symbols of one type, by address. Names are read only when asked for. */
final class SymbolIndex {
  private final ElfReader reader;
  private final List<Entry> entries = new ArrayList<>();
  private final long[] starts;

  /** For each entry, the highest end among it and those before: symbols may nest. */
  private final long[] reach;

  SymbolIndex(ElfReader reader, int type) {
    this.reader = reader;
    for (Section table : reader.sections()) {
      if (!table.isSymbolTable()) {
        continue;
      }
      long names = reader.section(table.link()).offset();
      for (SymbolEntry symbol : ElfReader.symbols(reader.content(table))) {
        if (symbol.type() == type && symbol.isDefined() && symbol.size() > 0) {
          entries.add(
              new Entry(symbol.address(), symbol.size(), symbol.isGlobal(), names + symbol.name()));
        }
      }
    }
    // The search runs backwards, so of several aliases it meets the global one first.
    entries.sort(Comparator.comparingLong(Entry::address).thenComparing(Entry::global));
    starts = entries.stream().mapToLong(Entry::address).toArray();
    reach = entries.stream().mapToLong(Entry::end).toArray();
    for (int index = 1; index < reach.length; index++) {
      reach[index] = Math.max(reach[index], reach[index - 1]);
    }
  }

  /** Of every defined symbol, also of a label, which has no type and no size. */
  static Map<String, Long> addressesByName(ElfReader reader) {
    Map<String, Long> addresses = new HashMap<>();
    for (Section table : reader.sections()) {
      if (table.isSymbolTable()) {
        long names = reader.section(table.link()).offset();
        for (SymbolEntry symbol : ElfReader.symbols(reader.content(table))) {
          if (symbol.isDefined()) {
            addresses.putIfAbsent(reader.stringAt(names + symbol.name()), symbol.address());
          }
        }
      }
    }
    return addresses;
  }

  Optional<Symbol> at(long address) {
    for (int index = lastAtOrBefore(address); index >= 0 && reach[index] > address; index--) {
      Entry entry = entries.get(index);
      if (address < entry.end()) {
        return Optional.of(symbol(entry));
      }
    }
    return Optional.empty();
  }

  List<Symbol> all() {
    return entries.stream().map(this::symbol).toList();
  }

  private Symbol symbol(Entry entry) {
    String name = withoutVersion(reader.stringAt(entry.nameOffset()));
    return new Symbol(name, entry.address(), entry.size());
  }

  private int lastAtOrBefore(long address) {
    int index = Arrays.binarySearch(starts, address);
    if (index < 0) {
      return -index - 2;
    }
    while (index + 1 < starts.length && starts[index + 1] == address) {
      index++;
    }
    return index;
  }

  private static String withoutVersion(String name) {
    int version = name.indexOf('@');
    return version > 0 ? name.substring(0, version) : name;
  }

  private record Entry(long address, long size, boolean global, long nameOffset) {
    long end() {
      return address + size;
    }
  }
}

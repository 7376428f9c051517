package dev.deadheat.binary.elf;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import net.fornwall.jelf.ElfRelocationAddendSection;
import net.fornwall.jelf.ElfSectionHeader;
import net.fornwall.jelf.ElfSymbol;
import net.fornwall.jelf.ElfSymbolTableSection;

/**
 * The symbol and relocation sections of a file. jelf allocates whatever a section's header asks
 * for, and its searches parse every section on their way, so headers are checked here first and
 * sections are asked for by index alone.
 */
final class SectionTable {
  private static final int HEADER_SIZE = 64;
  private static final int TYPE_OFFSET = 4;
  private static final int ADDRESS_OFFSET = 16;
  private static final int START_OFFSET = 24;
  private static final int SIZE_OFFSET = 32;
  private static final int ENTRY_SIZE_OFFSET = 56;
  private static final int SYMBOL_OR_RELOCATION_SIZE = 24;

  private final net.fornwall.jelf.ElfFile elf;
  private final MappedBytes bytes;
  private final int count;

  SectionTable(net.fornwall.jelf.ElfFile elf, MappedBytes bytes) {
    this.elf = elf;
    this.bytes = bytes;
    this.count = elf.e_shoff == 0 ? 0 : Short.toUnsignedInt(elf.e_shnum);
  }

  boolean isIntact() {
    if (count == 0) {
      return true;
    }
    if (elf.e_shentsize != HEADER_SIZE || !bytes.holds(elf.e_shoff, (long) count * HEADER_SIZE)) {
      return false;
    }
    for (int index = 0; index < count; index++) {
      int type = type(index);
      if (type != ElfSectionHeader.SHT_NOBITS
          && !bytes.holds(field(index, START_OFFSET), field(index, SIZE_OFFSET))) {
        return false;
      }
      if ((isSymbolTable(type) || type == ElfSectionHeader.SHT_RELA)
          && field(index, ENTRY_SIZE_OFFSET) != SYMBOL_OR_RELOCATION_SIZE) {
        return false;
      }
    }
    return true;
  }

  Optional<ElfFile.Range> named(String name) {
    int namesIndex = Short.toUnsignedInt(elf.e_shstrndx);
    for (int index = 1; namesIndex < count && index < count; index++) {
      long at = field(namesIndex, START_OFFSET) + Integer.toUnsignedLong((int) field(index, 0));
      if (bytes.holds(at, 1) && bytes.stringAt(at).equals(name)) {
        return Optional.of(
            new ElfFile.Range(field(index, ADDRESS_OFFSET), field(index, SIZE_OFFSET)));
      }
    }
    return Optional.empty();
  }

  List<ElfSymbolTableSection> symbolTables() {
    List<ElfSymbolTableSection> tables = new ArrayList<>();
    for (int index = 0; index < count; index++) {
      if (isSymbolTable(type(index))) {
        tables.add((ElfSymbolTableSection) elf.getSection(index));
      }
    }
    return tables;
  }

  /** The relocations that the loader applies, each section with the symbols that it refers to. */
  List<Relocations> dynamicRelocations() {
    List<Relocations> found = new ArrayList<>();
    for (int index = 0; index < count; index++) {
      if (type(index) == ElfSectionHeader.SHT_RELA) {
        ElfRelocationAddendSection section = (ElfRelocationAddendSection) elf.getSection(index);
        int link = section.header.sh_link;
        if (link > 0 && link < count && type(link) == ElfSectionHeader.SHT_DYNSYM) {
          found.add(new Relocations(section, (ElfSymbolTableSection) elf.getSection(link)));
        }
      }
    }
    return found;
  }

  /** Where the symbol's name lies in the file. */
  long nameOffset(ElfSymbolTableSection table, ElfSymbol symbol) {
    return field(table.header.sh_link, START_OFFSET) + Integer.toUnsignedLong(symbol.st_name);
  }

  private static boolean isSymbolTable(int type) {
    return type == ElfSectionHeader.SHT_SYMTAB || type == ElfSectionHeader.SHT_DYNSYM;
  }

  private int type(int index) {
    return bytes.intAt(elf.e_shoff + (long) index * HEADER_SIZE + TYPE_OFFSET);
  }

  private long field(int index, int offset) {
    return bytes.longAt(elf.e_shoff + (long) index * HEADER_SIZE + offset);
  }

  record Relocations(ElfRelocationAddendSection section, ElfSymbolTableSection symbols) {}
}

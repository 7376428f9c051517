package dev.deadheat.binary.kernel;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.deadheat.binary.elf.ElfEditor;
import dev.deadheat.binary.elf.ElfEditor.Addition;
import dev.deadheat.binary.elf.ElfReader;
import dev.deadheat.binary.elf.ElfReader.Section;
import dev.deadheat.binary.elf.ElfReader.SymbolEntry;
import dev.deadheat.binary.kernel.Kallsyms.Entry;
import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Optional;

/** Gives a stripped kernel an ELF symbol table, so that every tool can name its addresses. */
final class SymbolTableWriter {
  private static final int SHN_ABS = 0xfff1;

  private SymbolTableWriter() {}

  /** Each symbol reaches to the next address that has one, or to the end of its section. */
  static ElfEditor add(ElfEditor kernel, List<Entry> entries) {
    List<Section> sections = List.copyOf(kernel.sections());
    byte[] table = new byte[(entries.size() + 1) * ElfReader.SYMBOL_SIZE];
    ByteBuffer symbols = ElfReader.littleEndian(table);
    ByteArrayOutputStream names = new ByteArrayOutputStream();
    names.write(0);
    int next = 0;
    int index = 1;
    for (Entry entry : entries) {
      long address = entry.address();
      while (next < entries.size()
          && Long.compareUnsigned(entries.get(next).address(), address) <= 0) {
        next++;
      }
      Optional<Section> home = sections.stream().filter(it -> it.contains(address)).findFirst();
      long size = home.map(it -> it.address() + it.size() - address).orElse(1L);
      if (next < entries.size()
          && Long.compareUnsigned(entries.get(next).address() - address, size) < 0) {
        size = entries.get(next).address() - address;
      }
      int type =
          home.filter(Section::isCode).isPresent() ? SymbolEntry.FUNCTION : SymbolEntry.OBJECT;
      int section = home.map(Section::index).orElse(SHN_ABS);
      new SymbolEntry(names.size(), SymbolEntry.GLOBAL | type, section, address, size)
          .writeTo(symbols, index++);
      names.writeBytes((entry.name() + '\0').getBytes(UTF_8));
    }
    return kernel.with(
        List.of(
            new Addition(".strtab", ElfReader.SHT_STRTAB, 0, 0, 0, names.toByteArray()),
            new Addition(".symtab", ElfReader.SHT_SYMTAB, 0, 0, sections.size(), table)));
  }
}

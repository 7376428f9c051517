package dev.deadheat.binary.kernel;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.deadheat.binary.kernel.ElfBytes.Addition;
import dev.deadheat.binary.kernel.ElfBytes.Section;
import dev.deadheat.binary.kernel.Kallsyms.Entry;
import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Optional;

/** Gives a stripped kernel an ELF symbol table, so that every tool can name its addresses. */
final class SymbolTableWriter {
  private static final byte GLOBAL_OBJECT = 0x11;
  private static final byte GLOBAL_FUNCTION = 0x12;
  private static final int SHN_ABS = 0xfff1;

  private SymbolTableWriter() {}

  /** Each symbol reaches to the next address that has one, or to the end of its section. */
  static ElfBytes add(ElfBytes kernel, List<Entry> entries) {
    List<Section> sections = kernel.sections();
    byte[] table = new byte[(entries.size() + 1) * ElfBytes.SYMBOL_SIZE];
    ByteBuffer symbols = ElfBytes.littleEndian(table);
    symbols.position(ElfBytes.SYMBOL_SIZE);
    ByteArrayOutputStream names = new ByteArrayOutputStream();
    names.write(0);
    int next = 0;
    for (Entry entry : entries) {
      long address = entry.address();
      while (next < entries.size()
          && Long.compareUnsigned(entries.get(next).address(), address) <= 0) {
        next++;
      }
      Optional<Section> home = sections.stream().filter(it -> it.contains(address)).findFirst();
      long size = home.map(section -> section.address() + section.size() - address).orElse(1L);
      if (next < entries.size()
          && Long.compareUnsigned(entries.get(next).address() - address, size) < 0) {
        size = entries.get(next).address() - address;
      }
      symbols.putInt(names.size());
      symbols.put(home.filter(Section::isCode).isPresent() ? GLOBAL_FUNCTION : GLOBAL_OBJECT);
      symbols.put((byte) 0).putShort(home.map(Section::index).orElse(SHN_ABS).shortValue());
      symbols.putLong(address).putLong(size);
      names.writeBytes((entry.name() + '\0').getBytes(UTF_8));
    }
    return kernel.with(
        List.of(
            new Addition(".strtab", ElfBytes.SHT_STRTAB, 0, 0, 0, names.toByteArray()),
            new Addition(".symtab", ElfBytes.SHT_SYMTAB, 0, 0, sections.size(), table)));
  }
}

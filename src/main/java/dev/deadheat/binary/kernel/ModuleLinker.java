package dev.deadheat.binary.kernel;

import dev.deadheat.binary.kernel.ElfBytes.Addition;
import dev.deadheat.binary.kernel.ElfBytes.Section;
import java.nio.ByteBuffer;
import java.util.Comparator;
import java.util.List;

/**
 * Links a module at address 0, so that it reads like any other program.
 *
 * <p>The code that stays in memory comes first, laid out as the kernel's loader does: the
 * executable sections whose names do not start with {@code .init}, in the file's order, each
 * aligned. So an address in it is the distance from the module's base in {@code /proc/modules}. The
 * other sections follow, then one stand-in for each symbol that the module imports.
 */
final class ModuleLinker {
  static final String IMPORTS = ".imports";

  private static final int PAGE = 4096;

  /** Room for the fields of an imported variable. */
  private static final int IMPORT_SIZE = 64;

  private static final int ST_INFO = 4;
  private static final int ST_SHNDX = 6;
  private static final int ST_VALUE = 8;
  private static final int ST_SIZE = 16;
  private static final byte GLOBAL_FUNCTION = 0x12;
  private static final int RELOCATION_SIZE = 24;
  private static final int R_X86_64_64 = 1;
  private static final int R_X86_64_PC32 = 2;
  private static final int R_X86_64_PLT32 = 4;
  private static final int R_X86_64_32 = 10;
  private static final int R_X86_64_32S = 11;
  private static final int R_X86_64_PC64 = 24;

  private ModuleLinker() {}

  static boolean isResidentCode(Section section) {
    return section.isCode() && !section.name().startsWith(".init");
  }

  /** Gives each loaded section its address, and returns the first address after them. */
  static long layOut(ElfBytes module) {
    long next = 0;
    List<Section> inOrder =
        module.sections().stream()
            .filter(Section::isLoaded)
            .sorted(Comparator.comparing(section -> !isResidentCode(section)))
            .toList();
    for (Section section : inOrder) {
      long address = aligned(next, Math.max(1, section.alignment()));
      module.setAddress(section, address);
      next = address + section.size();
    }
    return aligned(next, PAGE);
  }

  /** Changes the module, and gives the linked file. */
  static ElfBytes link(ElfBytes module) {
    long importsStart = layOut(module);
    int importsIndex = module.sections().size();
    int importsSize = 0;
    for (Section table : ofType(module, ElfBytes.SHT_SYMTAB)) {
      ByteBuffer symbols = module.content(table);
      for (int at = ElfBytes.SYMBOL_SIZE; at < symbols.limit(); at += ElfBytes.SYMBOL_SIZE) {
        int home = symbols.getChar(at + ST_SHNDX);
        if (home == 0) {
          symbols.put(at + ST_INFO, GLOBAL_FUNCTION).putChar(at + ST_SHNDX, (char) importsIndex);
          symbols.putLong(at + ST_VALUE, importsStart + importsSize);
          symbols.putLong(at + ST_SIZE, IMPORT_SIZE);
          importsSize += IMPORT_SIZE;
        } else if (home < importsIndex) {
          long value = symbols.getLong(at + ST_VALUE);
          symbols.putLong(at + ST_VALUE, module.section(home).address() + value);
        }
      }
    }
    for (Section relocations : ofType(module, ElfBytes.SHT_RELA)) {
      relocate(module, relocations);
      module.disable(relocations);
    }
    // Not executable: an analysis must not take a stand-in for the function.
    return module.with(
        List.of(
            new Addition(
                IMPORTS,
                ElfBytes.SHT_PROGBITS,
                ElfBytes.SHF_ALLOC | ElfBytes.SHF_WRITE,
                importsStart,
                0,
                new byte[importsSize])));
  }

  private static void relocate(ElfBytes module, Section table) {
    Section target = module.section(table.info());
    ByteBuffer content = module.content(target);
    ByteBuffer symbols = module.content(module.section(table.link()));
    ByteBuffer entries = module.content(table);
    // A file of debug information keeps the sections of code, but not their content.
    while (content.limit() > 0 && entries.remaining() >= RELOCATION_SIZE) {
      int place = (int) entries.getLong();
      int type = entries.getInt();
      long value =
          symbols.getLong(entries.getInt() * ElfBytes.SYMBOL_SIZE + ST_VALUE) + entries.getLong();
      long distance = value - target.address() - place;
      switch (type) {
        case R_X86_64_64 -> content.putLong(place, value);
        case R_X86_64_32, R_X86_64_32S -> content.putInt(place, (int) value);
        case R_X86_64_PC32, R_X86_64_PLT32 -> content.putInt(place, (int) distance);
        case R_X86_64_PC64 -> content.putLong(place, distance);
        default -> {
          // The kernel's loader knows no other type.
        }
      }
    }
  }

  private static List<Section> ofType(ElfBytes module, int type) {
    return module.sections().stream().filter(section -> section.type() == type).toList();
  }

  private static long aligned(long address, long alignment) {
    return Math.ceilDiv(address, alignment) * alignment;
  }
}

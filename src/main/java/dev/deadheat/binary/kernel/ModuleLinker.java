package dev.deadheat.binary.kernel;

import dev.deadheat.binary.elf.ElfEditor;
import dev.deadheat.binary.elf.ElfEditor.Addition;
import dev.deadheat.binary.elf.ElfReader;
import dev.deadheat.binary.elf.ElfReader.Relocation;
import dev.deadheat.binary.elf.ElfReader.Section;
import dev.deadheat.binary.elf.ElfReader.SymbolEntry;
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
  static long layOut(ElfEditor module) {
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
  static ElfEditor link(ElfEditor module) {
    long importsStart = layOut(module);
    int importsIndex = module.sections().size();
    int importsSize = 0;
    for (Section table : ofType(module, ElfReader.SHT_SYMTAB)) {
      ByteBuffer content = module.content(table);
      List<SymbolEntry> symbols = ElfReader.symbols(content);
      for (int index = 1; index < symbols.size(); index++) {
        SymbolEntry old = symbols.get(index);
        if (!old.isDefined()) {
          int info = SymbolEntry.GLOBAL | SymbolEntry.FUNCTION;
          new SymbolEntry(old.name(), info, importsIndex, importsStart + importsSize, IMPORT_SIZE)
              .writeTo(content, index);
          importsSize += IMPORT_SIZE;
        } else if (old.section() < importsIndex) {
          long address = module.section(old.section()).address() + old.address();
          new SymbolEntry(old.name(), old.info(), old.section(), address, old.size())
              .writeTo(content, index);
        }
      }
    }
    for (Section relocations : ofType(module, ElfReader.SHT_RELA)) {
      relocate(module, relocations);
      module.disable(relocations);
    }
    // Not executable: an analysis must not take a stand-in for the function.
    return module.with(
        List.of(
            new Addition(
                IMPORTS,
                ElfReader.SHT_PROGBITS,
                ElfReader.SHF_ALLOC | ElfReader.SHF_WRITE,
                importsStart,
                0,
                new byte[importsSize])));
  }

  private static void relocate(ElfEditor module, Section table) {
    Section target = module.section(table.info());
    ByteBuffer content = module.content(target);
    // A file of debug information keeps the sections of code, but not their content.
    if (content.limit() == 0) {
      return;
    }
    List<SymbolEntry> symbols = ElfReader.symbols(module.content(module.section(table.link())));
    for (Relocation relocation : ElfReader.relocations(module.content(table))) {
      int place = (int) relocation.place();
      long value = symbols.get(relocation.symbol()).address() + relocation.addend();
      long distance = value - target.address() - place;
      switch (relocation.type()) {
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

  private static List<Section> ofType(ElfEditor module, int type) {
    return module.sections().stream().filter(section -> section.type() == type).toList();
  }

  private static long aligned(long address, long alignment) {
    return Math.ceilDiv(address, alignment) * alignment;
  }
}

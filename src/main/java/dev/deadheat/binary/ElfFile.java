package dev.deadheat.binary;

import dev.deadheat.model.BadInputException;
import it.unimi.dsi.fastutil.longs.Long2LongMap;
import it.unimi.dsi.fastutil.longs.Long2LongOpenHashMap;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import net.fornwall.jelf.ElfException;
import net.fornwall.jelf.ElfRelocationAddend;
import net.fornwall.jelf.ElfSegment;
import net.fornwall.jelf.ElfSymbol;
import org.jspecify.annotations.Nullable;

/** An x86-64 ELF file. All addresses are those in the file, as {@code addr2line} takes them. */
public final class ElfFile {
  /** A function or variable. The name is still mangled. */
  public record Symbol(String name, long address, long size) {}

  private static final int DYNAMIC_ENTRY_SIZE = 16;
  private static final long DT_NULL = 0;
  private static final long DT_NEEDED = 1;
  private static final long DT_STRTAB = 5;
  private static final long DT_SONAME = 14;
  private static final long DT_FLAGS_1 = 0x6ffffffb;
  private static final long DF_1_PIE = 0x08000000;

  private final MappedBytes bytes;
  private final SectionTable sections;
  private final List<ElfSegment> loads;
  private final List<String> needed;
  private final boolean program;
  private @Nullable SymbolIndex functions;
  private @Nullable SymbolIndex variables;
  private @Nullable Long2LongMap importNameOffsets;

  private ElfFile(MappedBytes bytes) {
    this.bytes = bytes;
    net.fornwall.jelf.ElfFile elf = net.fornwall.jelf.ElfFile.from(bytes);
    sections = new SectionTable(elf, bytes);
    loads = elf.segmentsOfType(ElfSegment.PT_LOAD);
    if (!sections.isIntact()
        || !loads.stream().allMatch(load -> bytes.holds(load.p_offset, load.p_filesz))) {
      throw new ElfException("a section or segment lies outside the file");
    }
    ElfSegment dynamic = elf.firstSegmentByType(ElfSegment.PT_DYNAMIC);
    needed = dynamicValues(dynamic, DT_NEEDED).stream().map(at -> string(dynamic, at)).toList();
    boolean markedPie =
        dynamicValues(dynamic, DT_FLAGS_1).stream().anyMatch(flags -> (flags & DF_1_PIE) != 0);
    // Older linkers do not mark a position-independent program; libc has an interpreter, too.
    boolean unmarkedPie =
        elf.firstSegmentByType(ElfSegment.PT_INTERP) != null
            && dynamicValues(dynamic, DT_SONAME).isEmpty();
    program =
        elf.e_type == net.fornwall.jelf.ElfFile.ET_EXEC
            || (elf.e_type == net.fornwall.jelf.ElfFile.ET_DYN && (markedPie || unmarkedPie));
  }

  /** Whether the path is a readable file that begins with ELF's magic number. */
  public static boolean isElf(Path path) {
    if (!Files.isRegularFile(path)) {
      return false;
    }
    try (InputStream in = Files.newInputStream(path)) {
      ByteBuffer start = ByteBuffer.wrap(in.readNBytes(Integer.BYTES));
      return start.remaining() == Integer.BYTES
          && start.order(ByteOrder.LITTLE_ENDIAN).getInt() == ElfIdentity.MAGIC;
    } catch (IOException e) {
      return false;
    }
  }

  /**
   * Maps the file.
   *
   * @throws BadInputException if it is unreadable, damaged or not for x86-64
   */
  public static ElfFile open(Path path) {
    if (!Files.isRegularFile(path)) {
      throw new BadInputException(path + " is not a file. Check the path.");
    }
    MappedBytes bytes;
    try {
      bytes = new MappedBytes(path);
    } catch (IOException e) {
      throw new BadInputException(path + " cannot be read. Check its permissions.");
    }
    ElfIdentity.check(path, bytes);
    try {
      return new ElfFile(bytes);
    } catch (ElfException | IndexOutOfBoundsException | NegativeArraySizeException e) {
      throw ElfIdentity.damaged(path);
    }
  }

  /** False for object files and plain shared libraries. */
  public boolean isProgram() {
    return program;
  }

  /** The libraries that the file names itself, in the loader's order. */
  public List<String> needed() {
    return needed;
  }

  /** The global or static variable that covers the address. */
  public synchronized Optional<Symbol> dataAt(long address) {
    return unlessDamaged(
        () -> {
          if (variables == null) {
            variables = new SymbolIndex(sections, bytes, ElfSymbol.STT_OBJECT);
          }
          return variables.at(address);
        });
  }

  /** The function that covers the address. */
  public synchronized Optional<Symbol> functionAt(long address) {
    return unlessDamaged(
        () -> {
          if (functions == null) {
            functions = new SymbolIndex(sections, bytes, ElfSymbol.STT_FUNC);
          }
          return functions.at(address);
        });
  }

  /** The name of the symbol whose address the loader puts in this slot. */
  synchronized Optional<String> importAt(long slot) {
    return unlessDamaged(
        () -> {
          if (importNameOffsets == null) {
            importNameOffsets = indexImports();
          }
          return importNameOffsets.containsKey(slot)
              ? Optional.of(bytes.stringAt(importNameOffsets.get(slot)))
              : Optional.empty();
        });
  }

  /** Up to {@code length} bytes of code; fewer, or none, where executable memory ends. */
  byte[] code(long address, int length) {
    for (ElfSegment load : loads) {
      if (load.isExecutable() && covers(load, address)) {
        long skipped = address - load.p_vaddr;
        return bytes.copy(load.p_offset + skipped, (int) Math.min(length, load.p_filesz - skipped));
      }
    }
    return new byte[0];
  }

  boolean isWritable(long address) {
    return loads.stream()
        .anyMatch(
            load ->
                load.isWriteable()
                    && Long.compareUnsigned(address - load.p_vaddr, load.p_memsz) < 0);
  }

  private Long2LongMap indexImports() {
    Long2LongMap names = new Long2LongOpenHashMap();
    for (SectionTable.Relocations table : sections.dynamicRelocations()) {
      for (ElfRelocationAddend relocation : table.section().relocations) {
        int index = relocation.getSymbolIndex();
        if (index != 0) {
          ElfSymbol symbol = table.symbols().symbols[index];
          names.put(relocation.r_offset, sections.nameOffset(table.symbols(), symbol));
        }
      }
    }
    return names;
  }

  /** Reads the segment and not the section, as the loader does: a program needs no sections. */
  private List<Long> dynamicValues(@Nullable ElfSegment dynamic, long tag) {
    List<Long> values = new ArrayList<>();
    for (long at = 0; dynamic != null && at < dynamic.p_filesz; at += DYNAMIC_ENTRY_SIZE) {
      long entryTag = bytes.longAt(dynamic.p_offset + at);
      if (entryTag == DT_NULL) {
        break;
      }
      if (entryTag == tag) {
        values.add(bytes.longAt(dynamic.p_offset + at + Long.BYTES));
      }
    }
    return values;
  }

  private String string(@Nullable ElfSegment dynamic, long index) {
    for (long table : dynamicValues(dynamic, DT_STRTAB)) {
      for (ElfSegment load : loads) {
        if (covers(load, table)) {
          return bytes.stringAt(load.p_offset + table - load.p_vaddr + index);
        }
      }
    }
    throw new ElfException("no dynamic string table");
  }

  private static boolean covers(ElfSegment load, long address) {
    return Long.compareUnsigned(address - load.p_vaddr, load.p_filesz) < 0;
  }

  /** A program with a damaged symbol table still runs, so it only loses its names. */
  private static <T> Optional<T> unlessDamaged(Supplier<Optional<T>> lookUp) {
    try {
      return lookUp.get();
    } catch (ElfException | IndexOutOfBoundsException e) {
      return Optional.empty();
    }
  }
}

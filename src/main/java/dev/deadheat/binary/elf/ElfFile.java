package dev.deadheat.binary.elf;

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
import java.util.Map;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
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

  /** A part of the file that the loader maps. Memory beyond {@code fileSize} starts as zeros. */
  public record Segment(
      long address, long memorySize, long fileSize, boolean isExecutable, boolean isWritable) {}

  /** A stretch of addresses. */
  public record Range(long address, long size) {
    public boolean contains(long other) {
      return Long.compareUnsigned(other - address, size) < 0;
    }
  }

  private static final int DYNAMIC_ENTRY_SIZE = 16;
  private static final int PT_GNU_EH_FRAME = 0x6474e550;
  private static final long DT_NULL = 0;
  private static final long DT_NEEDED = 1;
  private static final long DT_STRTAB = 5;
  private static final long DT_SONAME = 14;
  private static final long DT_FLAGS_1 = 0x6ffffffb;
  private static final long DF_1_PIE = 0x08000000;

  private final MappedBytes bytes;
  private final NavigableMap<Long, byte[]> patches;
  private final SectionTable sections;
  private final List<ElfSegment> loads;
  private final List<String> needed;
  private final boolean program;
  private final boolean hasInterpreter;
  private final long entry;
  private final @Nullable ElfSegment dynamic;
  private final @Nullable ElfSegment unwindHeader;
  private @Nullable SymbolIndex functions;
  private @Nullable SymbolIndex variables;
  private @Nullable Long2LongMap importNameOffsets;

  private ElfFile(MappedBytes bytes, NavigableMap<Long, byte[]> patches) {
    this.bytes = bytes;
    this.patches = patches;
    bytes.seek(0);
    net.fornwall.jelf.ElfFile elf = net.fornwall.jelf.ElfFile.from(bytes);
    sections = new SectionTable(elf, bytes);
    loads = elf.segmentsOfType(ElfSegment.PT_LOAD);
    if (!sections.isIntact()
        || !loads.stream().allMatch(load -> bytes.holds(load.p_offset, load.p_filesz))) {
      throw new ElfException("a section or segment lies outside the file");
    }
    entry = elf.e_entry;
    hasInterpreter = elf.firstSegmentByType(ElfSegment.PT_INTERP) != null;
    unwindHeader = elf.firstSegmentByType(PT_GNU_EH_FRAME);
    dynamic = elf.firstSegmentByType(ElfSegment.PT_DYNAMIC);
    needed = dynamicValues(DT_NEEDED).stream().map(this::dynamicString).toList();
    boolean markedPie =
        dynamicValues(DT_FLAGS_1).stream().anyMatch(flags -> (flags & DF_1_PIE) != 0);
    // Older linkers do not mark a position-independent program; libc has an interpreter, too.
    boolean unmarkedPie = hasInterpreter && dynamicValues(DT_SONAME).isEmpty();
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
      throw new BadInputException(path + " cannot be read. Check its permissions.", e);
    }
    ElfIdentity.check(path, bytes);
    try {
      return new ElfFile(bytes, new TreeMap<>());
    } catch (ElfException | IndexOutOfBoundsException | NegativeArraySizeException e) {
      throw ElfIdentity.damaged(path);
    }
  }

  /** The same file with other bytes at some addresses. The patches do not overlap. */
  public ElfFile withPatches(Map<Long, byte[]> patches) {
    return new ElfFile(bytes, new TreeMap<>(patches));
  }

  /** False for object files and plain shared libraries. */
  public boolean isProgram() {
    return program;
  }

  /** The libraries that the file names itself, in the loader's order. */
  public List<String> needed() {
    return needed;
  }

  /** Whether this is a program that starts without the dynamic loader. */
  public boolean isStatic() {
    return program && !hasInterpreter;
  }

  /** Where a program starts; 0 for most libraries. */
  public long entry() {
    return entry;
  }

  /** What the loader maps, in the file's order. */
  public List<Segment> segments() {
    return loads.stream()
        .map(
            load ->
                new Segment(
                    load.p_vaddr,
                    load.p_memsz,
                    load.p_filesz,
                    load.isExecutable(),
                    load.isWriteable()))
        .toList();
  }

  /** Up to {@code length} bytes; fewer, or none, where the segment's content in the file ends. */
  public byte[] bytesAt(long address, int length) {
    for (ElfSegment load : loads) {
      if (covers(load, address)) {
        return copy(load, address, length);
      }
    }
    return new byte[0];
  }

  public boolean hasSection(String name) {
    return section(name).isPresent();
  }

  /** The first section of this name. One that is not loaded has the address 0. */
  public Optional<Range> section(String name) {
    return unlessDamaged(() -> sections.named(name));
  }

  /** The names of the undefined dynamic symbols, without versions. */
  public Set<String> importedSymbols() {
    return unlessDamaged(() -> Optional.of(new DynamicSymbols(this).undefinedNames()))
        .orElse(Set.of());
  }

  /**
   * For each slot that the loader fills with a symbol of this same file, that symbol's address. A
   * library calls its own exported functions through such slots.
   */
  public Map<Long, Long> ownSymbolSlots() {
    return unlessDamaged(() -> Optional.of(new DynamicSymbols(this).definedSlots()))
        .orElse(Map.of());
  }

  /** The addresses of those of these names that the file defines for others. */
  public Map<String, Long> exportsAmong(List<String> names) {
    return unlessDamaged(() -> Optional.of(new DynamicSymbols(this).definedAmong(names)))
        .orElse(Map.of());
  }

  /** The global or static variable that covers the address. */
  public Optional<Symbol> dataAt(long address) {
    return unlessDamaged(() -> variableIndex().at(address));
  }

  /** The function that covers the address. */
  public Optional<Symbol> functionAt(long address) {
    return unlessDamaged(() -> functionIndex().at(address));
  }

  /** Every function that has a symbol, by address. */
  public List<Symbol> functions() {
    return unlessDamaged(() -> Optional.of(functionIndex().all())).orElse(List.of());
  }

  /** Every variable that has a symbol, by address. */
  public List<Symbol> variables() {
    return unlessDamaged(() -> Optional.of(variableIndex().all())).orElse(List.of());
  }

  private synchronized SymbolIndex functionIndex() {
    if (functions == null) {
      functions = new SymbolIndex(sections, bytes, ElfSymbol.STT_FUNC);
    }
    return functions;
  }

  private synchronized SymbolIndex variableIndex() {
    if (variables == null) {
      variables = new SymbolIndex(sections, bytes, ElfSymbol.STT_OBJECT);
    }
    return variables;
  }

  /** The name of the symbol whose address the loader puts in this slot. */
  public synchronized Optional<String> importAt(long slot) {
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
  public byte[] code(long address, int length) {
    for (ElfSegment load : loads) {
      if (load.isExecutable() && covers(load, address)) {
        return copy(load, address, length);
      }
    }
    return new byte[0];
  }

  /** Where {@code .eh_frame_hdr} is loaded. */
  Optional<Long> unwindHeader() {
    return Optional.ofNullable(unwindHeader).map(segment -> segment.p_vaddr);
  }

  private byte[] copy(ElfSegment load, long address, int length) {
    long skipped = address - load.p_vaddr;
    byte[] copy =
        bytes.copy(
            load.p_offset + skipped, Math.clamp(load.p_filesz - skipped, 0, Math.max(0, length)));
    if (!patches.isEmpty()) {
      long first = Objects.requireNonNullElse(patches.floorKey(address), address);
      for (Map.Entry<Long, byte[]> patch : patches.tailMap(first).entrySet()) {
        long start = patch.getKey() - address;
        if (start >= copy.length) {
          break;
        }
        for (long at = Math.max(start, 0);
            at < Math.min(start + patch.getValue().length, copy.length);
            at++) {
          copy[(int) at] = patch.getValue()[(int) (at - start)];
        }
      }
    }
    return copy;
  }

  public boolean isWritable(long address) {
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
  List<Long> dynamicValues(long tag) {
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

  String dynamicString(long index) {
    for (long table : dynamicValues(DT_STRTAB)) {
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

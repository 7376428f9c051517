package dev.deadheat.binary.elf;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.deadheat.binary.elf.ElfReader.SymbolEntry;
import dev.deadheat.model.BadInputException;
import java.io.IOException;
import java.io.InputStream;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.channels.FileChannel.MapMode;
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
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** An x86-64 ELF file. All addresses are those in the file, as {@code addr2line} takes them. */
public final class ElfFile {
  /** A function or variable. The name is still mangled. */
  public record Symbol(String name, long address, long size) {
    public Range range() {
      return new Range(address, size);
    }
  }

  /** An entry of the program header table. Memory beyond {@code fileSize} starts as zeros. */
  public record Segment(
      int type, int flags, long offset, long address, long fileSize, long memorySize) {
    public boolean isExecutable() {
      return (flags & ElfReader.PF_X) != 0;
    }

    public boolean isWritable() {
      return (flags & ElfReader.PF_W) != 0;
    }

    /** The addresses whose content the file has. */
    public Range inFile() {
      return new Range(address, fileSize);
    }

    public Range inMemory() {
      return new Range(address, memorySize);
    }
  }

  /** A stretch of addresses. */
  public record Range(long address, long size) {
    public boolean contains(long other) {
      return Long.compareUnsigned(other - address, size) < 0;
    }
  }

  private static final int DYNAMIC_ENTRY_SIZE = 16;
  private static final int PT_DYNAMIC = 2;
  private static final int PT_INTERP = 3;
  private static final int PT_GNU_EH_FRAME = 0x6474e550;
  private static final long DT_NULL = 0;
  private static final long DT_NEEDED = 1;
  static final long DT_STRTAB = 5;
  private static final long DT_SONAME = 14;
  private static final long DT_FLAGS_1 = 0x6ffffffb;
  private static final long DF_1_PIE = 0x08000000;

  private final ElfReader reader;
  private final NavigableMap<Long, byte[]> patches;
  private final List<Segment> loads;
  private final List<Segment> codeSegments;
  private final List<String> needed;
  private final ByteBuffer dynamic;
  private final Map<String, Optional<Range>> sections = new ConcurrentHashMap<>();
  private final Map<Integer, SymbolIndex> symbolsByType = new ConcurrentHashMap<>();
  private @Nullable List<UnwindTable.Entry> unwindEntries;
  private @Nullable DynamicSymbols dynamicSymbols;

  private ElfFile(ElfReader reader, NavigableMap<Long, byte[]> patches) {
    this.reader = reader;
    this.patches = patches;
    loads = reader.segments(ElfReader.PT_LOAD);
    codeSegments = loads.stream().filter(Segment::isExecutable).toList();
    dynamic =
        reader.segments(PT_DYNAMIC).stream()
            .findFirst()
            .map(segment -> reader.slice(segment.offset(), segment.fileSize()))
            .orElse(ByteBuffer.allocate(0));
    needed = dynamicValues(DT_NEEDED).stream().map(this::dynamicString).toList();
  }

  /** Whether the path is a readable file that begins with ELF's magic number. */
  public static boolean isElf(Path path) {
    return ElfIdentity.hasMagic(startOf(path, Integer.BYTES));
  }

  /** Up to so many bytes of any file; none unless it is a regular one that can be read. */
  public static byte[] startOf(Path path, int length) {
    if (!Files.isRegularFile(path)) {
      return new byte[0];
    }
    try (InputStream in = Files.newInputStream(path)) {
      return in.readNBytes(length);
    } catch (IOException _) {
      return new byte[0];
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
    try (FileChannel channel = FileChannel.open(path)) {
      MemorySegment bytes = channel.map(MapMode.READ_ONLY, 0, channel.size(), Arena.ofAuto());
      MemorySegment start = bytes.asSlice(0, Math.min(bytes.byteSize(), ElfReader.HEADER_SIZE));
      Optional<String> objection = ElfIdentity.objection(start.toArray(ValueLayout.JAVA_BYTE));
      if (objection.isPresent()) {
        throw new BadInputException(path + " " + objection.get());
      }
      return new ElfFile(new ElfReader(bytes), new TreeMap<>());
    } catch (IOException e) {
      throw new BadInputException(path + " cannot be read. Check its permissions.", e);
    } catch (IndexOutOfBoundsException e) {
      throw new BadInputException(path + " " + ElfIdentity.DAMAGED, e);
    }
  }

  /** The same file with other bytes at some addresses. The patches do not overlap. */
  public ElfFile withPatches(Map<Long, byte[]> patches) {
    return new ElfFile(reader, new TreeMap<>(patches));
  }

  /** False for object files and plain shared libraries. */
  public boolean isProgram() {
    boolean markedPie = (dynamicValue(DT_FLAGS_1) & DF_1_PIE) != 0;
    // Older linkers do not mark a position-independent program; libc has an interpreter, too.
    boolean unmarkedPie =
        !reader.segments(PT_INTERP).isEmpty() && dynamicValues(DT_SONAME).isEmpty();
    int type = reader.header.getChar(ElfReader.E_TYPE);
    return type == ElfReader.ET_EXEC || (type == ElfReader.ET_DYN && (markedPie || unmarkedPie));
  }

  /** The libraries that the file names itself, in the loader's order. */
  public List<String> needed() {
    return needed;
  }

  /** Whether this is a program that starts without the dynamic loader. */
  public boolean isStatic() {
    return isProgram() && reader.segments(PT_INTERP).isEmpty();
  }

  /** Where a program starts; 0 for most libraries. */
  public long entry() {
    return reader.header.getLong(ElfReader.E_ENTRY);
  }

  /** What the loader maps, in the file's order. */
  public List<Segment> segments() {
    return loads;
  }

  /** Those segments that are executable. */
  public List<Segment> codeSegments() {
    return codeSegments;
  }

  /** Up to {@code length} bytes; fewer, or none, where the segment's content in the file ends. */
  public byte[] bytesAt(long address, long length) {
    return copy(loads, address, length);
  }

  /** The same, but only of executable memory. */
  public byte[] code(long address, long length) {
    return copy(codeSegments, address, length);
  }

  /** The content of a loaded section; none if it is missing. */
  public byte[] bytesOf(String section) {
    return section(section)
        .map(found -> bytesAt(found.address(), found.size()))
        .orElse(new byte[0]);
  }

  /** The same, with a character for each byte. */
  public String textOf(String section) {
    return new String(bytesOf(section), ISO_8859_1);
  }

  /** Of a section that is not loaded, such as one of debug information; empty if there is none. */
  public ByteBuffer contentOf(String section) {
    ByteBuffer none = ByteBuffer.allocate(0);
    return unlessDamaged(() -> reader.section(section).map(reader::content).orElse(none), none);
  }

  public boolean hasSection(String name) {
    return section(name).isPresent();
  }

  /** The first section of this name. One that is not loaded has the address 0. */
  public Optional<Range> section(String name) {
    return sections.computeIfAbsent(
        name, _ -> reader.section(name).map(found -> new Range(found.address(), found.size())));
  }

  /** The names of the undefined dynamic symbols, without versions. */
  public Set<String> importedSymbols() {
    return unlessDamaged(() -> dynamicSymbols().names(false), Set.of());
  }

  public Set<String> exportedSymbols() {
    return unlessDamaged(() -> dynamicSymbols().names(true), Set.of());
  }

  /** By name; one with several versions has an entry for each. */
  public Map<String, List<SymbolEntry>> exportedDefinitions() {
    return unlessDamaged(() -> dynamicSymbols().definitions(), Map.of());
  }

  /**
   * For each slot that the loader fills with a symbol of this same file, that symbol's address. A
   * library calls its own exported functions through such slots.
   */
  public Map<Long, Long> ownSymbolSlots() {
    return dynamicSymbols().definedSlots();
  }

  /** The addresses of those of these names that the file defines for others. */
  public Map<String, Long> exportsAmong(List<String> names) {
    return dynamicSymbols().definedAmong(names);
  }

  /** The global or static variable that covers the address. */
  public Optional<Symbol> dataAt(long address) {
    return unlessDamaged(() -> symbols(SymbolEntry.OBJECT).at(address), Optional.empty());
  }

  /** The function that covers the address. */
  public Optional<Symbol> functionAt(long address) {
    return unlessDamaged(() -> symbols(SymbolEntry.FUNCTION).at(address), Optional.empty());
  }

  /** Every function that has a symbol, by address. */
  public List<Symbol> functions() {
    return unlessDamaged(() -> symbols(SymbolEntry.FUNCTION).all(), List.of());
  }

  /** Of all symbols, whatever their type. */
  public Map<String, Long> addressesByName() {
    return unlessDamaged(() -> SymbolIndex.addressesByName(reader), Map.of());
  }

  /** Every variable that has a symbol, by address. */
  public List<Symbol> variables() {
    return unlessDamaged(() -> symbols(SymbolEntry.OBJECT).all(), List.of());
  }

  /** Sorted by start. Leaves out those that are damaged, or whose landing pads cannot be read. */
  public synchronized List<UnwindTable.Entry> unwindEntries() {
    if (unwindEntries == null) {
      unwindEntries = new UnwindTable(this).read();
    }
    return unwindEntries;
  }

  public Optional<UnwindTable.Entry> unwindEntryAt(long address) {
    return unwindEntries().stream().filter(entry -> entry.contains(address)).findFirst();
  }

  private SymbolIndex symbols(int type) {
    return symbolsByType.computeIfAbsent(type, _ -> new SymbolIndex(reader, type));
  }

  private synchronized DynamicSymbols dynamicSymbols() {
    if (dynamicSymbols == null) {
      dynamicSymbols = new DynamicSymbols(this);
    }
    return dynamicSymbols;
  }

  /** The name of the symbol whose address the loader puts in this slot. */
  public Optional<String> importAt(long slot) {
    return unlessDamaged(() -> dynamicSymbols().nameIn(slot), Optional.empty());
  }

  /** Where {@code .eh_frame_hdr} is loaded. */
  Optional<Long> unwindHeader() {
    return reader.segments(PT_GNU_EH_FRAME).stream().findFirst().map(Segment::address);
  }

  private byte[] copy(List<Segment> segments, long address, long length) {
    for (Segment load : segments) {
      if (load.inFile().contains(address)) {
        long skipped = address - load.address();
        byte[] copy =
            reader.copy(load.offset() + skipped, Math.min(load.fileSize() - skipped, length));
        return patches.isEmpty() ? copy : patched(copy, address);
      }
    }
    return new byte[0];
  }

  private byte[] patched(byte[] copy, long address) {
    long first = Objects.requireNonNullElse(patches.floorKey(address), address);
    for (Map.Entry<Long, byte[]> patch : patches.tailMap(first).entrySet()) {
      long start = patch.getKey() - address;
      if (start >= copy.length) {
        break;
      }
      long end = Math.min(start + patch.getValue().length, copy.length);
      for (long at = Math.max(start, 0); at < end; at++) {
        copy[(int) at] = patch.getValue()[(int) (at - start)];
      }
    }
    return copy;
  }

  public boolean isWritable(long address) {
    return loads.stream().anyMatch(load -> load.isWritable() && load.inMemory().contains(address));
  }

  /** Reads the segment and not the section, as the loader does: a program needs no sections. */
  private List<Long> dynamicValues(long tag) {
    List<Long> values = new ArrayList<>();
    for (int at = 0;
        at <= dynamic.limit() - DYNAMIC_ENTRY_SIZE && dynamic.getLong(at) != DT_NULL;
        at += DYNAMIC_ENTRY_SIZE) {
      if (dynamic.getLong(at) == tag) {
        values.add(dynamic.getLong(at + Long.BYTES));
      }
    }
    return values;
  }

  /** 0 if the tag is missing. */
  long dynamicValue(long tag) {
    return dynamicValues(tag).stream().findFirst().orElse(0L);
  }

  String dynamicString(long index) {
    for (long table : dynamicValues(DT_STRTAB)) {
      for (Segment load : loads) {
        if (load.inFile().contains(table)) {
          return reader.stringAt(load.offset() + table - load.address() + index);
        }
      }
    }
    throw new IndexOutOfBoundsException("no dynamic string table");
  }

  /** A program with a damaged symbol table still runs, so it only loses its names. */
  private static <T> T unlessDamaged(Supplier<T> lookUp, T otherwise) {
    try {
      return lookUp.get();
    } catch (IndexOutOfBoundsException _) {
      return otherwise;
    }
  }
}

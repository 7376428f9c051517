package dev.deadheat.binary.elf;

import dev.deadheat.binary.elf.ElfFile.Segment;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.AbstractList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.BiFunction;

/**
 * Decodes the tables of a 64-bit ELF file, as {@code elf(5)} gives them. Each entry is decoded when
 * it is asked for, so a file may be of any size. Damage shows as an {@link
 * IndexOutOfBoundsException}.
 */
public sealed class ElfReader permits ElfEditor {
  public static final int SHT_PROGBITS = 1;
  public static final int SHT_SYMTAB = 2;
  public static final int SHT_STRTAB = 3;
  public static final int SHT_RELA = 4;
  static final int SHT_NOBITS = 8;
  static final int SHT_DYNSYM = 11;
  public static final int SHF_WRITE = 1;
  public static final int SHF_ALLOC = 2;
  static final int SHF_EXECINSTR = 4;
  static final int ET_EXEC = 2;
  static final int ET_DYN = 3;
  static final int PT_LOAD = 1;
  static final int PF_X = 1;
  static final int PF_W = 2;
  static final int PF_R = 4;

  static final int E_TYPE = 16;
  static final int E_ENTRY = 24;
  static final int E_PHOFF = 32;
  static final int E_SHOFF = 40;
  static final int E_PHENTSIZE = 54;
  static final int E_PHNUM = 56;
  static final int E_SHENTSIZE = 58;
  static final int E_SHNUM = 60;
  static final int E_SHSTRNDX = 62;
  static final int SH_OFFSET = 24;
  static final int HEADER_SIZE = 64;
  static final int SECTION_SIZE = 64;
  static final int SEGMENT_SIZE = 56;
  public static final int SYMBOL_SIZE = 24;
  private static final int RELOCATION_SIZE = 24;
  private static final int LARGEST_BUFFER = Integer.MAX_VALUE - Long.BYTES;

  /** {@code offset} is where the content lies in the file. */
  public record Section(
      int index,
      String name,
      int type,
      long flags,
      long address,
      long offset,
      long size,
      int link,
      int info,
      long alignment,
      long entrySize) {
    public boolean isLoaded() {
      return (flags & SHF_ALLOC) != 0;
    }

    public boolean isCode() {
      return isLoaded() && (flags & SHF_EXECINSTR) != 0;
    }

    public boolean contains(long other) {
      return isLoaded() && Long.compareUnsigned(other - address, size) < 0;
    }

    boolean isSymbolTable() {
      return type == SHT_SYMTAB || type == SHT_DYNSYM;
    }
  }

  /** {@code name} is an offset into the string table, and {@code section} an index. */
  public record SymbolEntry(long name, int info, int section, long address, long size) {
    public static final int OBJECT = 1;
    public static final int FUNCTION = 2;
    public static final int GLOBAL = 0x10;

    public boolean isDefined() {
      return section != 0;
    }

    public int type() {
      return info & 0x0f;
    }

    boolean isGlobal() {
      return (info & 0xf0) == GLOBAL;
    }

    public void writeTo(ByteBuffer table, int index) {
      table.position(index * SYMBOL_SIZE).putInt((int) name).putChar((char) info);
      table.putChar((char) section).putLong(address).putLong(size);
    }
  }

  /** {@code symbol} is an index into the symbol table. */
  public record Relocation(long place, int type, int symbol, long addend) {}

  final ByteBuffer header;
  final ByteBuffer sectionHeaders;
  private final MemorySegment bytes;

  /** The bytes have passed {@link ElfIdentity}. */
  ElfReader(MemorySegment bytes) {
    this.bytes = bytes;
    header = slice(0, HEADER_SIZE);
    sectionHeaders = headers(E_SHOFF, E_SHNUM, E_SHENTSIZE, SECTION_SIZE);
    for (Section section : sections()) {
      if (section.type() != SHT_NOBITS) {
        Objects.checkFromIndexSize(section.offset(), section.size(), bytes.byteSize());
      }
      if (section.isSymbolTable() || section.type() == SHT_RELA) {
        checkEntrySize(
            section.entrySize(), section.isSymbolTable() ? SYMBOL_SIZE : RELOCATION_SIZE);
      }
    }
    for (Segment load : segments(PT_LOAD)) {
      Objects.checkFromIndexSize(load.offset(), load.fileSize(), bytes.byteSize());
    }
  }

  public static ByteBuffer littleEndian(byte[] content) {
    return ByteBuffer.wrap(content).order(ByteOrder.LITTLE_ENDIAN);
  }

  public static List<SymbolEntry> symbols(ByteBuffer table) {
    return entries(
        table,
        SYMBOL_SIZE,
        (_, in) ->
            new SymbolEntry(
                Integer.toUnsignedLong(in.getInt()),
                in.getChar(),
                in.getChar(),
                in.getLong(),
                in.getLong()));
  }

  public static List<Relocation> relocations(ByteBuffer table) {
    return entries(
        table,
        RELOCATION_SIZE,
        (_, in) -> new Relocation(in.getLong(), in.getInt(), in.getInt(), in.getLong()));
  }

  /** None if the file has no section headers, which a program does not need. */
  public final List<Section> sections() {
    return entries(
        sectionHeaders,
        SECTION_SIZE,
        (index, in) ->
            new Section(
                index,
                sectionName(Integer.toUnsignedLong(in.getInt())),
                in.getInt(),
                in.getLong(),
                in.getLong(),
                in.getLong(),
                in.getLong(),
                in.getInt(),
                in.getInt(),
                in.getLong(),
                in.getLong()));
  }

  public final Section section(int index) {
    return sections().get(index);
  }

  public final Optional<Section> section(String name) {
    return sections().stream().filter(section -> section.name().equals(name)).findFirst();
  }

  /** A view, not a copy. */
  public final ByteBuffer content(Section section) {
    return slice(section.offset(), section.type() == SHT_NOBITS ? 0 : section.size());
  }

  final List<Segment> segments(int type) {
    ByteBuffer table = headers(E_PHOFF, E_PHNUM, E_PHENTSIZE, SEGMENT_SIZE);
    return entries(table, SEGMENT_SIZE, (_, in) -> segment(in)).stream()
        .filter(segment -> segment.type() == type)
        .toList();
  }

  final String stringAt(long offset) {
    return bytes.getString(offset);
  }

  final byte[] copy(long offset, long length) {
    return bytes
        .asSlice(offset, Math.clamp(length, 0, LARGEST_BUFFER))
        .toArray(ValueLayout.JAVA_BYTE);
  }

  /** What is empty may lie anywhere, as in a file of debug information. */
  final ByteBuffer slice(long offset, long size) {
    MemorySegment part = bytes.asSlice(size == 0 ? 0 : offset, Math.min(size, LARGEST_BUFFER));
    return part.asByteBuffer().order(ByteOrder.LITTLE_ENDIAN);
  }

  private static Segment segment(ByteBuffer in) {
    int type = in.getInt();
    int flags = in.getInt();
    long offset = in.getLong();
    long address = in.getLong();
    in.getLong(); // The physical address.
    return new Segment(type, flags, offset, address, in.getLong(), in.getLong());
  }

  /** A program runs without these names, so one that is damaged is only empty. */
  private String sectionName(long offset) {
    try {
      return stringAt(
          sectionHeaders.getLong(header.getChar(E_SHSTRNDX) * SECTION_SIZE + SH_OFFSET) + offset);
    } catch (IndexOutOfBoundsException _) {
      return "";
    }
  }

  private ByteBuffer headers(int offsetField, int countField, int sizeField, int size) {
    long offset = header.getLong(offsetField);
    long count = offset == 0 ? 0 : header.getChar(countField);
    if (count > 0) {
      checkEntrySize(header.getChar(sizeField), size);
    }
    return slice(offset, count * size);
  }

  private static void checkEntrySize(long stated, int size) {
    if (stated != size) {
      throw new IndexOutOfBoundsException("a table has entries of " + stated + " bytes");
    }
  }

  private static <T> List<T> entries(
      ByteBuffer table, int size, BiFunction<Integer, ByteBuffer, T> decoder) {
    return new AbstractList<>() {
      @Override
      public T get(int index) {
        int start = Objects.checkIndex(index, size()) * size;
        return decoder.apply(index, table.slice(start, size).order(ByteOrder.LITTLE_ENDIAN));
      }

      @Override
      public int size() {
        return table.limit() / size;
      }
    };
  }
}

package dev.deadheat.binary.kernel;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.deadheat.model.BadInputException;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;

/**
 * A 64-bit ELF file in memory that can be changed, which jelf does not offer. Damage shows as an
 * {@link IndexOutOfBoundsException}.
 */
final class ElfBytes {
  static final int SHT_PROGBITS = 1;
  static final int SHT_SYMTAB = 2;
  static final int SHT_STRTAB = 3;
  static final int SHT_RELA = 4;
  static final int SHT_NOBITS = 8;
  static final int SHF_WRITE = 1;
  static final int SHF_ALLOC = 2;
  static final int SHF_EXECINSTR = 4;
  static final int SYMBOL_SIZE = 24;

  /** {@code offset} is where the content lies in the file. */
  record Section(
      int index,
      String name,
      int type,
      long flags,
      long address,
      long offset,
      long size,
      int link,
      int info,
      long alignment) {
    boolean isLoaded() {
      return (flags & SHF_ALLOC) != 0;
    }

    boolean isCode() {
      return isLoaded() && (flags & SHF_EXECINSTR) != 0;
    }

    boolean contains(long other) {
      return isLoaded() && Long.compareUnsigned(other - address, size) < 0;
    }
  }

  /** A section to add. */
  @SuppressWarnings("ArrayRecordComponent") // Additions are never compared.
  record Addition(String name, int type, long flags, long address, int link, byte[] content) {}

  private static final int E_TYPE = 16;
  private static final int E_PHOFF = 32;
  private static final int E_SHOFF = 40;
  private static final int E_PHENTSIZE = 54;
  private static final int E_PHNUM = 56;
  private static final int E_SHNUM = 60;
  private static final int E_SHSTRNDX = 62;
  private static final int SH_TYPE = 4;
  private static final int SH_ADDR = 16;
  private static final int SH_OFFSET = 24;
  private static final int SH_SIZE = 32;
  private static final int SECTION_HEADER_SIZE = 64;
  private static final int SEGMENT_HEADER_SIZE = 56;
  private static final short ET_EXEC = 2;
  private static final int PT_LOAD = 1;

  /** The magic number, then 64 bits and little-endian. */
  private static final ByteBuffer IDENTITY = ByteBuffer.wrap("\177ELF\2\1".getBytes(UTF_8));

  private static final int E_MACHINE = 18;
  private static final int X86_64 = 62;

  private final byte[] file;
  private final ByteBuffer bytes;
  private final List<Section> sections = new ArrayList<>();

  ElfBytes(byte[] content) {
    file = content;
    bytes = littleEndian(content);
    for (int index = 0; index < bytes.getChar(E_SHNUM); index++) {
      sections.add(readSection(index));
    }
  }

  static ByteBuffer littleEndian(byte[] content) {
    return ByteBuffer.wrap(content).order(ByteOrder.LITTLE_ENDIAN);
  }

  static boolean isForX8664(byte[] content) {
    return content.length > E_SHSTRNDX
        && ByteBuffer.wrap(content, 0, IDENTITY.capacity()).equals(IDENTITY)
        && littleEndian(content).getShort(E_MACHINE) == X86_64;
  }

  /** The content of a file, unpacked if it is compressed. */
  static byte[] read(Path file) {
    try {
      if (Files.size(file) >= Compression.MAX_BYTES) {
        throw Compression.tooLarge(file);
      }
      byte[] content = Files.readAllBytes(file);
      return Compression.of(content).map(kind -> kind.unpack(content, file)).orElse(content);
    } catch (IOException e) {
      throw new BadInputException(file + " cannot be read. Check its permissions.", e);
    }
  }

  byte[] array() {
    return file;
  }

  List<Section> sections() {
    return List.copyOf(sections);
  }

  Section section(int index) {
    return sections.get(index);
  }

  Optional<Section> section(String name) {
    return sections.stream().filter(section -> section.name().equals(name)).findFirst();
  }

  /** A view: what is put into it changes the file. */
  ByteBuffer content(Section section) {
    return slice(section.offset(), section.type() == SHT_NOBITS ? 0 : section.size());
  }

  void setAddress(Section section, long address) {
    header(section.index()).putLong(SH_ADDR, address);
    sections.set(section.index(), readSection(section.index()));
  }

  /** Tools skip a section of type 0. */
  void disable(Section section) {
    header(section.index()).putInt(SH_TYPE, 0);
    sections.set(section.index(), readSection(section.index()));
  }

  /** The file with more sections, which get the next indexes. */
  ElfBytes with(List<Addition> additions) {
    ByteArrayOutputStream out = new ByteArrayOutputStream();
    out.writeBytes(array());
    int count = sections.size() + additions.size();
    byte[] headerBytes = new byte[count * SECTION_HEADER_SIZE];
    ByteBuffer headers = littleEndian(headerBytes);
    headers.put(slice(bytes.getLong(E_SHOFF), (long) sections.size() * SECTION_HEADER_SIZE));
    Section oldNames = section(bytes.getChar(E_SHSTRNDX));
    ByteArrayOutputStream names = new ByteArrayOutputStream();
    names.write(array(), (int) oldNames.offset(), content(oldNames).capacity());
    for (Addition addition : additions) {
      boolean isSymbols = addition.type() == SHT_SYMTAB;
      headers.putInt(names.size()).putInt(addition.type());
      headers.putLong(addition.flags()).putLong(addition.address());
      headers.putLong(append(out, addition.content())).putLong(addition.content().length);
      // A symbol table's info is the index of its first global symbol.
      headers.putInt(addition.link()).putInt(isSymbols ? 1 : 0);
      headers.putLong(1).putLong(isSymbols ? SYMBOL_SIZE : 0);
      names.writeBytes((addition.name() + '\0').getBytes(UTF_8));
    }
    int namesHeader = oldNames.index() * SECTION_HEADER_SIZE;
    headers.putLong(namesHeader + SH_OFFSET, append(out, names.toByteArray()));
    headers.putLong(namesHeader + SH_SIZE, names.size());
    int table = append(out, headerBytes);
    byte[] grown = out.toByteArray();
    littleEndian(grown).putLong(E_SHOFF, table).putShort(E_SHNUM, (short) count);
    return new ElfBytes(grown);
  }

  /** The file as a program, with one segment for each section that is loaded. */
  byte[] asProgram() {
    List<Section> loaded =
        sections.stream().filter(section -> section.isLoaded() && section.size() > 0).toList();
    byte[] segmentBytes = new byte[loaded.size() * SEGMENT_HEADER_SIZE];
    ByteBuffer segments = littleEndian(segmentBytes);
    for (Section section : loaded) {
      int access = 4 | ((section.flags() & SHF_WRITE) != 0 ? 2 : 0) | (section.isCode() ? 1 : 0);
      segments.putInt(PT_LOAD).putInt(access).putLong(section.offset());
      segments.putLong(section.address()).putLong(section.address());
      segments.putLong(content(section).capacity()).putLong(section.size()).putLong(1);
    }
    ByteArrayOutputStream out = new ByteArrayOutputStream();
    out.writeBytes(array());
    int table = append(out, segmentBytes);
    byte[] program = out.toByteArray();
    littleEndian(program)
        .putShort(E_TYPE, ET_EXEC)
        .putLong(E_PHOFF, table)
        .putShort(E_PHENTSIZE, (short) SEGMENT_HEADER_SIZE)
        .putShort(E_PHNUM, (short) loaded.size());
    return program;
  }

  static String stringAt(ByteBuffer strings, int start) {
    int end = start;
    while (strings.get(end) != 0) {
      end++;
    }
    return UTF_8.decode(strings.slice(start, end - start)).toString();
  }

  /** Gives the offset, which is aligned. */
  private static int append(ByteArrayOutputStream out, byte[] content) {
    out.writeBytes(new byte[-out.size() & (Long.BYTES - 1)]);
    int offset = out.size();
    out.writeBytes(content);
    return offset;
  }

  private Section readSection(int index) {
    ByteBuffer names = header(bytes.getChar(E_SHSTRNDX));
    ByteBuffer header = header(index);
    return new Section(
        index,
        stringAt(slice(names.getLong(SH_OFFSET), names.getLong(SH_SIZE)), header.getInt()),
        header.getInt(),
        header.getLong(),
        header.getLong(),
        header.getLong(),
        header.getLong(),
        header.getInt(),
        header.getInt(),
        header.getLong());
  }

  private ByteBuffer header(int index) {
    return slice(bytes.getLong(E_SHOFF) + (long) index * SECTION_HEADER_SIZE, SECTION_HEADER_SIZE);
  }

  private ByteBuffer slice(long offset, long size) {
    Objects.checkFromIndexSize(offset, size, bytes.capacity());
    return bytes.slice((int) offset, (int) size).order(ByteOrder.LITTLE_ENDIAN);
  }
}

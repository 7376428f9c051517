package dev.deadheat.binary.elf;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayOutputStream;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.util.List;

/** An ELF file in memory that can be changed, also through the views that it gives. */
public final class ElfEditor extends ElfReader {
  /** A section to add. */
  @SuppressWarnings("ArrayRecordComponent") // Additions are never compared.
  public record Addition(
      String name, int type, long flags, long address, int link, byte[] content) {}

  private static final int SH_TYPE = 4;
  private static final int SH_ADDR = 16;
  private static final int SH_SIZE = 32;

  private final byte[] file;

  /** The content is not copied. It has passed {@link #isForX8664}. */
  public ElfEditor(byte[] content) {
    super(MemorySegment.ofArray(content));
    file = content;
  }

  public static boolean isForX8664(byte[] content) {
    return ElfIdentity.objection(content).isEmpty();
  }

  public byte[] array() {
    return file;
  }

  public void setAddress(Section section, long address) {
    sectionHeaders.putLong(section.index() * SECTION_SIZE + SH_ADDR, address);
  }

  /** Tools skip a section of type 0. */
  public void disable(Section section) {
    sectionHeaders.putInt(section.index() * SECTION_SIZE + SH_TYPE, 0);
  }

  /** The file with more sections, which get the next indexes. */
  public ElfEditor with(List<Addition> additions) {
    ByteArrayOutputStream out = new ByteArrayOutputStream();
    out.writeBytes(array());
    int count = sections().size() + additions.size();
    byte[] headerBytes = new byte[count * SECTION_SIZE];
    ByteBuffer headers = littleEndian(headerBytes);
    headers.put(sectionHeaders.duplicate());
    Section oldNames = section(header.getChar(E_SHSTRNDX));
    ByteArrayOutputStream names = new ByteArrayOutputStream();
    names.writeBytes(copy(oldNames.offset(), content(oldNames).capacity()));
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
    int namesHeader = oldNames.index() * SECTION_SIZE;
    headers.putLong(namesHeader + SH_OFFSET, append(out, names.toByteArray()));
    headers.putLong(namesHeader + SH_SIZE, names.size());
    int table = append(out, headerBytes);
    byte[] grown = out.toByteArray();
    littleEndian(grown).putLong(E_SHOFF, table).putShort(E_SHNUM, (short) count);
    return new ElfEditor(grown);
  }

  /** The file as a program, with one segment for each section that is loaded. */
  public byte[] asProgram() {
    List<Section> loaded =
        sections().stream().filter(section -> section.isLoaded() && section.size() > 0).toList();
    byte[] segmentBytes = new byte[loaded.size() * SEGMENT_SIZE];
    ByteBuffer segments = littleEndian(segmentBytes);
    for (Section section : loaded) {
      int access =
          PF_R | ((section.flags() & SHF_WRITE) != 0 ? PF_W : 0) | (section.isCode() ? PF_X : 0);
      segments.putInt(PT_LOAD).putInt(access).putLong(section.offset());
      segments.putLong(section.address()).putLong(section.address());
      segments.putLong(content(section).capacity()).putLong(section.size()).putLong(1);
    }
    ByteArrayOutputStream out = new ByteArrayOutputStream();
    out.writeBytes(array());
    int table = append(out, segmentBytes);
    byte[] program = out.toByteArray();
    littleEndian(program)
        .putShort(E_TYPE, (short) ET_EXEC)
        .putLong(E_PHOFF, table)
        .putShort(E_PHENTSIZE, (short) SEGMENT_SIZE)
        .putShort(E_PHNUM, (short) loaded.size());
    return program;
  }

  /** Gives the offset, which is aligned. */
  private static int append(ByteArrayOutputStream out, byte[] content) {
    out.writeBytes(new byte[-out.size() & (Long.BYTES - 1)]);
    int offset = out.size();
    out.writeBytes(content);
    return offset;
  }
}

package dev.deadheat.binary.elf;

import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import net.fornwall.jelf.BackingFile;

/** A mapped file. Unlike jelf's own mapping, it may be larger than 2 GB. */
final class MappedBytes implements BackingFile {
  private final MemorySegment bytes;
  private long position;

  MappedBytes(Path path) throws IOException {
    try (FileChannel channel = FileChannel.open(path)) {
      bytes = channel.map(FileChannel.MapMode.READ_ONLY, 0, channel.size(), Arena.ofAuto());
    }
  }

  boolean holds(long offset, long length) {
    return offset >= 0 && length >= 0 && length <= bytes.byteSize() - offset;
  }

  int byteAt(long offset) {
    return Byte.toUnsignedInt(bytes.get(ValueLayout.JAVA_BYTE, offset));
  }

  int shortAt(long offset) {
    return Short.toUnsignedInt(bytes.get(ValueLayout.JAVA_SHORT_UNALIGNED, offset));
  }

  int intAt(long offset) {
    return bytes.get(ValueLayout.JAVA_INT_UNALIGNED, offset);
  }

  long longAt(long offset) {
    return bytes.get(ValueLayout.JAVA_LONG_UNALIGNED, offset);
  }

  String stringAt(long offset) {
    return bytes.getString(offset);
  }

  byte[] copy(long offset, int length) {
    return bytes.asSlice(offset, length).toArray(ValueLayout.JAVA_BYTE);
  }

  @Override
  public void seek(long offset) {
    position = offset;
  }

  @Override
  public void skip(int count) {
    position += count;
  }

  @Override
  public short readUnsignedByte() {
    return (short) byteAt(position++);
  }

  @Override
  public int read(byte[] into) {
    MemorySegment.copy(bytes, ValueLayout.JAVA_BYTE, position, into, 0, into.length);
    position += into.length;
    return into.length;
  }
}

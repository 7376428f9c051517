package dev.deadheat.runner.protocol;

import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.FileChannel.MapMode;
import java.nio.file.Path;

/** Files that C code maps too. */
public final class SharedMemory {
  private SharedMemory() {}

  /** Creates the file if need be. */
  public static ByteBuffer map(Path file, int size) throws IOException {
    try (RandomAccessFile opened = new RandomAccessFile(file.toFile(), "rw")) {
      return opened.getChannel().map(MapMode.READ_WRITE, 0, size).order(ByteOrder.LITTLE_ENDIAN);
    }
  }

  /** A view in which the offsets of a structure's fields count from its start. */
  public static ByteBuffer at(ByteBuffer memory, int offset) {
    return memory.slice(offset, memory.limit() - offset).order(ByteOrder.LITTLE_ENDIAN);
  }
}

package dev.deadheat.runner.protocol;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.deadheat.model.BadInputException;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.FileChannel;
import java.nio.file.Path;

/** The memory that is shared with the client's keeper. It mirrors probe/ipc/client.h. */
public final class ClientRecord {
  private static final int PHASE = 0;
  private static final int STATUS = 8;
  private static final int ENDPOINTS = 16;
  private static final int HAS_CONTACT = 24;
  private static final int HAS_MET_ADDRESS_IN_USE = 32;
  private static final int BEGAN_DURING_HOLD = 40;
  private static final int IS_UNPATCHED = 192;
  private static final int LAUNCH = 256;
  private static final int SIZE = 590_080;

  private static final long WAITING = 0;
  private static final long ENDED = 2;

  /** The kernel's limit for one argument, with its final zero. */
  private static final int MOST_COMMAND_BYTES = 128 << 10;

  private final ByteBuffer memory;

  public ClientRecord(Path file, String command, Path directory, Path out, Path err)
      throws IOException {
    if (command.isBlank()
        || command.contains("\0")
        || command.getBytes(UTF_8).length >= MOST_COMMAND_BYTES) {
      throw new BadInputException(
          "--client needs a shell command of less than 128 KB. Put a longer one in a script.");
    }
    try (RandomAccessFile opened = new RandomAccessFile(file.toFile(), "rw")) {
      memory =
          opened
              .getChannel()
              .map(FileChannel.MapMode.READ_WRITE, 0, SIZE)
              .order(ByteOrder.LITTLE_ENDIAN);
    }
    memory.put(LAUNCH, (directory + "\0" + out + "\0" + err + "\0" + command).getBytes(UTF_8));
  }

  public void setUnpatched(boolean isUnpatched) {
    memory.putLong(IS_UNPATCHED, isUnpatched ? 1 : 0);
  }

  public boolean hasStarted() {
    return memory.getLong(PHASE) != WAITING;
  }

  boolean hasEnded() {
    return memory.getLong(PHASE) == ENDED;
  }

  /** As a shell gives it; 0 until the client has ended. */
  public int status() {
    return hasEnded() ? (int) memory.getLong(STATUS) : 0;
  }

  public boolean hasServerListened() {
    return memory.getLong(ENDPOINTS) != 0;
  }

  public boolean hasContact() {
    return memory.getLong(HAS_CONTACT) != 0;
  }

  public boolean hasMetAddressInUse() {
    return memory.getLong(HAS_MET_ADDRESS_IN_USE) != 0;
  }

  public boolean beganDuringHold() {
    return memory.getLong(BEGAN_DURING_HOLD) != 0;
  }
}

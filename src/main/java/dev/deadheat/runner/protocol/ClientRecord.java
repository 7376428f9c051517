package dev.deadheat.runner.protocol;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.deadheat.model.BadInputException;
import dev.deadheat.model.probe.Probe;
import dev.deadheat.model.probe.Probe.Client;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;

/** The memory that is shared with the client supervisor: {@code struct client}. */
public final class ClientRecord {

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
    memory = SharedMemory.map(file, Client.SIZEOF);
    memory.put(
        Client.LAUNCH, (directory + "\0" + out + "\0" + err + "\0" + command).getBytes(UTF_8));
  }

  public void setUnpatched(boolean isUnpatched) {
    memory.putLong(Client.IS_UNPATCHED, isUnpatched ? 1 : 0);
  }

  public boolean hasStarted() {
    return memory.getLong(Client.RUN_PHASE) != Probe.CLIENT_WAITING;
  }

  /** As a shell gives it; 0 until the client has ended. */
  public int status() {
    boolean hasEnded = memory.getLong(Client.RUN_PHASE) == Probe.CLIENT_ENDED;
    return hasEnded ? (int) memory.getLong(Client.RUN_STATUS) : 0;
  }

  public boolean hasServerListened() {
    return memory.getLong(Client.RUN_ENDPOINTS) != 0;
  }

  public boolean hasContact() {
    return memory.getLong(Client.RUN_HAS_CONTACT) != 0;
  }

  public boolean hasMetAddressInUse() {
    return memory.getLong(Client.RUN_HAS_MET_ADDRESS_IN_USE) != 0;
  }

  public boolean beganDuringHold() {
    return memory.getLong(Client.RUN_BEGAN_DURING_HOLD) != 0;
  }
}

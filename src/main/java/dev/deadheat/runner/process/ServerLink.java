package dev.deadheat.runner.process;

import dev.deadheat.model.probe.Probe;
import dev.deadheat.os.Subprocess;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.time.Duration;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/** A started program, and the socket to its fork server. It carries {@code enum message}. */
final class ServerLink implements AutoCloseable {
  private static final int CLOSED = -1;

  private static final long POLL_MILLISECONDS = 10;

  private final Process process;
  private final SocketChannel socket;
  private final ByteBuffer message = ByteBuffer.allocateDirect(1);

  private ServerLink(Process process, SocketChannel socket) {
    this.process = process;
    this.socket = socket;
  }

  /** Null if the process ends, or {@code givesUp}, before a probe has said hello. */
  static @Nullable ServerLink await(
      Process process, ServerSocketChannel listener, BooleanSupplier givesUp) throws IOException {
    try (Selector selector = Selector.open()) {
      listener.configureBlocking(false).register(selector, SelectionKey.OP_ACCEPT);
      for (boolean isLastLook = false; !isLastLook; ) {
        isLastLook = !process.isAlive() || givesUp.getAsBoolean();
        selector.select(POLL_MILLISECONDS);
        SocketChannel socket = listener.accept();
        if (socket != null) {
          ServerLink link = new ServerLink(process, socket);
          if (link.speaksBefore(givesUp) && link.receive() == Probe.MESSAGE_HELLO) {
            return link;
          }
          socket.close();
        }
      }
    }
    return null;
  }

  private boolean speaksBefore(BooleanSupplier givesUp) throws IOException {
    boolean speaks = false;
    try (Selector selector = Selector.open()) {
      socket.configureBlocking(false).register(selector, SelectionKey.OP_READ);
      while (!speaks && !givesUp.getAsBoolean()) {
        speaks = selector.select(POLL_MILLISECONDS) > 0;
      }
    }
    socket.configureBlocking(true);
    return speaks;
  }

  void send(int what) {
    try {
      socket.write(message.clear().put((byte) what).flip());
    } catch (IOException _) {
      // The server has gone, which the next receive reports.
    }
  }

  int receive() {
    try {
      return socket.read(message.clear()) == 1 ? message.get(0) : CLOSED;
    } catch (IOException _) {
      return CLOSED;
    }
  }

  /** Lets the server end, and a script that started it go on to its own end. */
  void finish(Duration limit, BooleanSupplier mustStop) throws IOException {
    socket.close();
    Subprocess.end(process, limit, mustStop);
  }

  @Override
  public void close() throws IOException {
    finish(Duration.ofSeconds(2), () -> false);
  }
}

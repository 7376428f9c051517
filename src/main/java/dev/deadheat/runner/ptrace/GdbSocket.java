package dev.deadheat.runner.ptrace;

import dev.deadheat.os.Scratch;
import java.io.IOException;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.ClosedChannelException;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The socket on which gdb reaches a run. Only its owner can, and only once. */
final class GdbSocket implements AutoCloseable {
  private final Scratch folder = Scratch.inMemory();
  private final ServerSocketChannel listener =
      ServerSocketChannel.open(StandardProtocolFamily.UNIX);
  private volatile @Nullable SocketChannel accepted;

  GdbSocket() throws IOException {
    listener.bind(UnixDomainSocketAddress.of(folder.path().resolve("gdb")));
  }

  /** What gdb must do to take the run over. */
  List<String> commands() {
    return List.of(
        "set sysroot /",
        "set can-use-hw-watchpoints 0",
        "target remote " + folder.path().resolve("gdb"));
  }

  /** Empty if it is closed before gdb has come. */
  Optional<GdbLink> accept() throws IOException {
    try (listener) {
      SocketChannel socket = listener.accept();
      accepted = socket;
      return Optional.of(new GdbLink(socket));
    } catch (ClosedChannelException _) {
      return Optional.empty();
    }
  }

  /** Any thread may call this, to end the session. */
  @Override
  public void close() throws IOException {
    SocketChannel socket = accepted;
    try (folder;
        socket) {
      listener.close();
    }
  }
}

package dev.deadheat.runner.kernel;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedReader;
import java.io.IOException;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.Channels;
import java.nio.channels.SocketChannel;
import java.time.Duration;
import java.util.concurrent.locks.LockSupport;

/** A conversation in QMP, QEMU's protocol for machines. */
final class Monitor implements AutoCloseable {

  private static final Duration LONGEST_WAIT = Duration.ofSeconds(60);
  private static final long POLL_NANOSECONDS = 2_000_000;

  private final SocketChannel socket;
  private final BufferedReader answers;

  Monitor(Qemu qemu) throws IOException {
    socket = connect(qemu);
    answers = new BufferedReader(Channels.newReader(socket, UTF_8));
    ask("qmp_capabilities", "");
  }

  private static SocketChannel connect(Qemu qemu) throws IOException {
    for (long end = deadline(); qemu.isAlive() && System.nanoTime() < end; ) {
      try {
        return SocketChannel.open(UnixDomainSocketAddress.of(qemu.socket("monitor")));
      } catch (IOException _) {
        LockSupport.parkNanos(POLL_NANOSECONDS);
      }
    }
    throw new IOException("it did not start");
  }

  private static long deadline() {
    return System.nanoTime() + LONGEST_WAIT.toNanos();
  }

  /** {@code arguments} are the members of a JSON object, with ' for quotes, as QMP allows. */
  void send(String command, String arguments) throws IOException {
    socket.write(UTF_8.encode("{'execute': '" + command + "', 'arguments': {" + arguments + "}}"));
  }

  /** Gives the answer's text. */
  String ask(String command, String arguments) throws IOException {
    send(command, arguments);
    for (String answer = answers.readLine(); answer != null; answer = answers.readLine()) {
      if (answer.startsWith("{\"return\"")) {
        return answer;
      }
      if (answer.startsWith("{\"error\"")) {
        throw new IOException(answer);
      }
    }
    throw new IOException("it ended");
  }

  /** Asks until the answer has this status. */
  void await(String query, String status) throws IOException {
    for (long end = deadline(); System.nanoTime() < end; LockSupport.parkNanos(POLL_NANOSECONDS)) {
      String answer = ask(query, "");
      if (answer.contains("\"status\": \"" + status + "\"")) {
        return;
      }
      if (answer.contains("\"status\": \"failed\"")) {
        throw new IOException(answer);
      }
    }
    throw new IOException("it did not get to be " + status);
  }

  @Override
  public void close() throws IOException {
    socket.close();
  }
}

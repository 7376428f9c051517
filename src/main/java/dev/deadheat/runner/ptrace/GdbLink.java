package dev.deadheat.runner.ptrace;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.SocketChannel;
import java.util.HexFormat;
import org.jspecify.annotations.Nullable;

/** The packets of gdb's remote protocol, on a socket. Text here is bytes, one a character. */
final class GdbLink implements AutoCloseable {
  private static final char INTERRUPT = 3;
  private static final int CHECKSUM_LENGTH = 2;
  private static final String ESCAPED = "#$}*";

  private final SocketChannel socket;
  private final ByteBuffer chunk = ByteBuffer.allocate(1 << 16);
  private final StringBuilder received = new StringBuilder();
  private boolean acknowledges = true;

  GdbLink(SocketChannel socket) {
    this.socket = socket;
  }

  /** Null once gdb has gone. */
  @Nullable String receive() {
    while (true) {
      int start = received.indexOf("$");
      int end = start < 0 ? -1 : received.indexOf("#", start);
      if (end >= 0 && received.length() > end + CHECKSUM_LENGTH) {
        String packet = received.substring(start + 1, end);
        received.delete(0, end + CHECKSUM_LENGTH + 1);
        write(acknowledges ? "+" : "");
        return packet;
      }
      if (!read(true)) {
        return null;
      }
    }
  }

  /** Whether gdb has passed Ctrl-C on, or has gone. */
  boolean isInterrupted() {
    return !read(false) || received.indexOf(String.valueOf(INTERRUPT)) >= 0;
  }

  private boolean read(boolean waits) {
    try {
      socket.configureBlocking(waits);
      int length = socket.read(chunk.clear());
      socket.configureBlocking(true);
      chunk.flip();
      received.append(ISO_8859_1.decode(chunk));
      return length >= 0;
    } catch (IOException _) {
      return false;
    }
  }

  void send(String packet) {
    int sum = packet.chars().sum() & 0xFF;
    write("$" + packet + "#" + HexFormat.of().toHexDigits((byte) sum));
  }

  void stopAcknowledging() {
    acknowledges = false;
  }

  /** If gdb has gone, the next read tells. */
  private void write(String text) {
    try {
      for (ByteBuffer bytes = ISO_8859_1.encode(text); bytes.hasRemaining(); ) {
        socket.write(bytes);
      }
    } catch (IOException _) {
      received.setLength(0);
    }
  }

  /** A part of some bytes, as a packet carries binary data. */
  static String binary(byte[] bytes, long offset, long length) {
    StringBuilder text = new StringBuilder();
    for (long at = offset; at < Math.min(bytes.length, offset + length); at++) {
      char next = (char) Byte.toUnsignedInt(bytes[(int) at]);
      if (ESCAPED.indexOf(next) >= 0) {
        text.append('}').append((char) (next ^ 0x20));
      } else {
        text.append(next);
      }
    }
    return text.toString();
  }

  static long number(String hex) {
    return Long.parseUnsignedLong(hex, 16);
  }

  @Override
  public void close() throws IOException {
    socket.close();
  }
}

package dev.deadheat.runner.process;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.OutputStream;
import java.io.RandomAccessFile;
import java.nio.file.Path;
import java.util.OptionalLong;
import java.util.zip.CRC32C;

/** One output stream of the program. It is a file, so a run never waits for a reader. */
public final class Capture implements AutoCloseable {
  /** Beyond this the file is emptied while the run goes on, so that a flood fills no disk. */
  private static final long MOST_KEPT = 256L << 20;

  private static final int EXCERPT_BYTES = 2048;
  private static final int TEXT_BYTES = 4 << 20;

  private final Path path;
  private final RandomAccessFile file;
  private final OutputStream echo;
  private final byte[] chunk = new byte[1 << 16];
  private final CRC32C checksum = new CRC32C();
  private long consumed;
  private boolean hasFlooded;

  public Capture(Path path, OutputStream echo) throws IOException {
    this.path = path;
    this.file = new RandomAccessFile(path.toFile(), "rw");
    this.echo = echo;
  }

  ProcessBuilder.Redirect redirect() {
    return ProcessBuilder.Redirect.appendTo(path.toFile());
  }

  public void clear() throws IOException {
    if (file.length() > 0) {
      file.setLength(0);
    }
    checksum.reset();
    consumed = 0;
    hasFlooded = false;
  }

  /** Takes in what has been written since the last call. */
  public void catchUp() throws IOException {
    long end = file.length();
    while (consumed < end) {
      file.seek(consumed);
      int length = file.read(chunk);
      if (length < 0) {
        break;
      }
      checksum.update(chunk, 0, length);
      echo.write(chunk, 0, length);
      consumed += length;
    }
    echo.flush();
    if (consumed > MOST_KEPT) {
      clear();
      hasFlooded = true;
    }
  }

  OptionalLong digest() {
    return hasFlooded
        ? OptionalLong.empty()
        : OptionalLong.of(consumed << Integer.SIZE | checksum.getValue());
  }

  public String head() throws IOException {
    return excerptFrom(0);
  }

  public String tail() throws IOException {
    return excerptFrom(Math.max(0, consumed - EXCERPT_BYTES));
  }

  /** All of it, or of a long one the end. */
  String text() throws IOException {
    long length = file.length();
    byte[] bytes = new byte[(int) Math.min(length, TEXT_BYTES)];
    file.seek(length - bytes.length);
    return new String(bytes, 0, Math.max(0, file.read(bytes)), UTF_8);
  }

  private String excerptFrom(long start) throws IOException {
    if (consumed == 0) {
      return "";
    }
    file.seek(start);
    return new String(chunk, 0, Math.max(0, file.read(chunk, 0, EXCERPT_BYTES)), UTF_8);
  }

  @Override
  public void close() throws IOException {
    file.close();
  }
}

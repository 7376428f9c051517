package dev.deadheat.runner.kernel;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.OutputStream;
import java.util.HexFormat;

/** Writes the "newc" archive that the kernel unpacks as its first filesystem. All is root's. */
final class Cpio implements AutoCloseable {
  static final int DIRECTORY = 0040755;
  static final int FILE = 0100755;
  static final int LINK = 0120777;

  private final OutputStream out;
  private int inode;

  Cpio(OutputStream out) {
    this.out = out;
  }

  /** A link's content is its target. */
  void add(String name, int mode, byte[] content) throws IOException {
    byte[] path = (name + '\0').getBytes(UTF_8);
    // inode, mode, user, group, links, time, size, two device numbers, name size, checksum
    int[] fields = {++inode, mode, 0, 0, 1, 0, content.length, 0, 0, 0, 0, path.length, 0};
    StringBuilder header = new StringBuilder("070701");
    for (int field : fields) {
      header.append(HexFormat.of().toHexDigits(field));
    }
    out.write(header.toString().getBytes(UTF_8));
    out.write(path);
    pad(header.length() + path.length);
    out.write(content);
    pad(content.length);
  }

  private void pad(int length) throws IOException {
    out.write(new byte[-length & 3]);
  }

  @Override
  public void close() throws IOException {
    try (out) {
      add("TRAILER!!!", 0, new byte[0]);
    }
  }
}

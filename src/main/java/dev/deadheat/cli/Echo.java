package dev.deadheat.cli;

import java.io.OutputStream;

/** Passes the program's output on, and remembers whether its last line is complete. */
final class Echo extends OutputStream {
  private boolean isMidLine;

  @Override
  public void write(int next) {
    write(new byte[] {(byte) next}, 0, 1);
  }

  @Override
  public void write(byte[] bytes, int offset, int length) {
    System.out.write(bytes, offset, length);
    System.out.flush();
    isMidLine = length == 0 ? isMidLine : bytes[offset + length - 1] != '\n';
  }

  void endLine() {
    System.out.print(isMidLine ? "\n" : "");
    isMidLine = false;
  }
}

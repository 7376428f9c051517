package dev.deadheat.runner.ptrace;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.deadheat.os.Proc;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;

/** Lets gdb read the process's files in /proc, from which it learns what a core file must hold. */
final class GdbFiles {
  private static final String NO_SUCH_FILE = "F-1,2";

  private final int pid;
  private final List<byte[]> opened = new ArrayList<>();

  GdbFiles(int pid) {
    this.pid = pid;
  }

  /** Answers a {@code vFile} packet. */
  String answer(String request, String[] arguments) {
    return switch (request) {
      case "setfs" -> "F0";
      case "open" -> open(new String(HexFormat.of().parseHex(arguments[0]), UTF_8));
      case "pread" -> {
        byte[] content = opened.get((int) GdbLink.number(arguments[0]));
        long offset = GdbLink.number(arguments[2]);
        long length = Math.clamp(content.length - offset, 0, GdbLink.number(arguments[1]));
        yield "F" + Long.toHexString(length) + ";" + GdbLink.binary(content, offset, length);
      }
      case "close" -> {
        opened.set((int) GdbLink.number(arguments[0]), new byte[0]);
        yield "F0";
      }
      default -> "";
    };
  }

  private String open(String path) {
    String folder = "/proc/" + pid + "/";
    if (!path.startsWith(folder)) {
      return NO_SUCH_FILE;
    }
    opened.add(Proc.read(pid, path.substring(folder.length())));
    return "F" + Integer.toHexString(opened.size() - 1);
  }
}

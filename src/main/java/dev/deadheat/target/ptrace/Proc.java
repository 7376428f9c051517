package dev.deadheat.target.ptrace;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;

/** What /proc says of a process, which may go at any moment. */
final class Proc {
  private Proc() {}

  /** Empty if the process has gone. */
  static byte[] read(int pid, String name) {
    try (InputStream in = new FileInputStream("/proc/" + pid + "/" + name)) {
      return in.readAllBytes();
    } catch (IOException _) {
      return new byte[0];
    }
  }

  /** The path of the program that the process runs; empty if it has gone. */
  static String program(int pid) {
    try {
      return Files.readSymbolicLink(Path.of("/proc/" + pid + "/exe")).toString();
    } catch (IOException _) {
      return "";
    }
  }

  static boolean hasThread(int pid, int tid) {
    return Files.exists(Path.of("/proc/" + pid + "/task/" + tid));
  }

  /** R running, S asleep, D asleep for a moment, t stopped, Z or X ended. */
  static char state(int pid, int tid) {
    String stat = new String(read(pid, "task/" + tid + "/stat"), ISO_8859_1);
    return stat.isEmpty() ? 'X' : stat.charAt(stat.lastIndexOf(')') + 2);
  }

  /** Whether the process catches or ignores the signal. */
  static boolean handles(int pid, int signal) {
    return new String(read(pid, "status"), ISO_8859_1)
        .lines()
        .filter(line -> line.startsWith("SigCgt:") || line.startsWith("SigIgn:"))
        .map(line -> Long.parseUnsignedLong(line.substring(line.indexOf(':') + 1).strip(), 16))
        .anyMatch(mask -> (mask >>> (signal - 1) & 1) != 0);
  }
}

package dev.deadheat.cli;

import dev.deadheat.report.TerminalReport;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/**
 * Which of Deadheat's own descriptors are terminals. Java can tell only for input and output at
 * once.
 */
final class Terminals {
  private Terminals() {}

  static boolean isTerminal(int descriptor) {
    try {
      String device = Files.readSymbolicLink(pathOf(descriptor)).toString();
      return device.startsWith("/dev/pts/")
          || device.startsWith("/dev/tty")
          || device.equals("/dev/console");
    } catch (IOException _) {
      return false;
    }
  }

  /** Its commands name Deadheat as the user reaches it from the directory. */
  static TerminalReport reportIn(Path directory) {
    return new TerminalReport(System.getProperty("deadheat.command", "deadheat"), directory);
  }

  static Path pathOf(int descriptor) {
    return Path.of("/proc/self/fd/" + descriptor);
  }
}

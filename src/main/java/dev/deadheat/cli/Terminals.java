package dev.deadheat.cli;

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

  static Path pathOf(int descriptor) {
    return Path.of("/proc/self/fd/" + descriptor);
  }
}

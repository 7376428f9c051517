package dev.deadheat.runner.process;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Tells from outside that a process without the probe can never go on. */
final class StallDetector {
  /**
   * As /proc/PID/task/TID/syscall shows a futex call that waits with no timeout: FUTEX_WAIT or
   * FUTEX_WAIT_BITSET, private or not, on either clock.
   */
  private static final Pattern ENDLESS_WAIT =
      Pattern.compile("202 \\S+ 0x(0|9|80|89|109|189) \\S+ 0x0 .*\\s*");

  private StallDetector() {}

  static boolean isOf(Process process) {
    try (Stream<Path> tasks = Files.list(Path.of("/proc/" + process.pid() + "/task"))) {
      for (Path task : tasks.toList()) {
        if (!ENDLESS_WAIT.matcher(Files.readString(task.resolve("syscall"))).matches()) {
          return false;
        }
      }
      return process.isAlive() && process.descendants().findAny().isEmpty();
    } catch (IOException _) {
      return false;
    }
  }
}

package dev.deadheat.os;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;

/** What /proc says of a process, which may go at any moment. */
public final class Proc {
  private static final int SESSION_FIELD = 3;
  private static final String OPEN_FILES = "Max open files";

  private Proc() {}

  /** Empty if the process has gone, or is another user's. */
  public static byte[] read(long pid, String name) {
    try (InputStream in = new FileInputStream("/proc/" + pid + "/" + name)) {
      return in.readAllBytes();
    } catch (IOException _) {
      return new byte[0];
    }
  }

  public static String text(long pid, String name) {
    return new String(read(pid, name), ISO_8859_1);
  }

  /** The path of the program that the process runs; empty if it has gone. */
  public static String program(int pid) {
    return link(pid + "/exe");
  }

  /** What a descriptor of Deadheat's own is open on; empty if it is closed. */
  public static String fileOf(int descriptor) {
    return link("self/fd/" + descriptor);
  }

  /** Java can tell only for input and output at once. */
  public static boolean isTerminal(int descriptor) {
    return fileOf(descriptor).matches("/dev/(pts/.*|tty.*|console)");
  }

  private static String link(String name) {
    try {
      return Files.readSymbolicLink(Path.of("/proc/" + name)).toString();
    } catch (IOException _) {
      return "";
    }
  }

  public static boolean hasThread(int pid, int tid) {
    return Files.exists(Path.of("/proc/" + pid + "/task/" + tid));
  }

  /** R running, S asleep, D asleep for a moment, t stopped, Z or X ended. */
  public static char state(int pid, int tid) {
    String fields = fieldsAfterName(pid, "task/" + tid + "/stat");
    return fields.isEmpty() ? 'X' : fields.charAt(0);
  }

  public static boolean isInSession(long pid, long session) {
    String fields = fieldsAfterName(pid, "stat");
    return !fields.isEmpty() && Long.parseLong(fields.split(" ", -1)[SESSION_FIELD]) == session;
  }

  /** Whether the process catches or ignores the signal. */
  public static boolean handles(int pid, int signal) {
    return Stream.concat(values(pid, "status", "SigCgt:"), values(pid, "status", "SigIgn:"))
        .anyMatch(mask -> (Long.parseUnsignedLong(mask, 16) >>> (signal - 1) & 1) != 0);
  }

  /** The soft limit, which Linux never lets be unlimited. */
  public static long mostOpenFiles(long pid) {
    return values(pid, "limits", OPEN_FILES)
        .mapToLong(limits -> Long.parseLong(limits.substring(0, limits.indexOf(' '))))
        .findFirst()
        .orElse(Long.MAX_VALUE);
  }

  private static Stream<String> values(long pid, String name, String label) {
    return text(pid, name)
        .lines()
        .filter(line -> line.startsWith(label))
        .map(line -> line.substring(label.length()).strip());
  }

  /** The name may itself hold spaces and brackets. */
  private static String fieldsAfterName(long pid, String name) {
    String stat = text(pid, name);
    return stat.isEmpty() ? "" : stat.substring(stat.lastIndexOf(')') + 2);
  }
}

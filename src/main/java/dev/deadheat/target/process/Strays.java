package dev.deadheat.target.process;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;

/** What a run leaves when its fork server dies, and so cannot end it. */
final class Strays {
  private static final int SESSION_FIELD = 3;

  private Strays() {}

  /**
   * The server leads a session, but a daemon leaves that. The ids of the run's processes come from
   * memory that the program can write, so each must show that it has the memory mapped.
   */
  static void end(long server, Stream<ProcessHandle> run, Path shared) {
    run.filter(process -> read(process, "maps").contains(shared.getFileName() + "/"))
        .filter(process -> !process.equals(ProcessHandle.current()))
        .forEach(ProcessHandle::destroyForcibly);
    if (server > 1) {
      ProcessHandle.allProcesses()
          .filter(process -> sessionOf(process).equals(Long.toString(server)))
          .forEach(ProcessHandle::destroyForcibly);
    }
  }

  private static String sessionOf(ProcessHandle process) {
    String stat = read(process, "stat");
    return stat.isEmpty()
        ? ""
        : stat.substring(stat.lastIndexOf(')') + 2).split(" ", -1)[SESSION_FIELD];
  }

  /** Empty if the process has ended, or is another user's. */
  private static String read(ProcessHandle process, String name) {
    try {
      return Files.readString(Path.of("/proc/" + process.pid(), name), ISO_8859_1);
    } catch (IOException _) {
      return "";
    }
  }
}

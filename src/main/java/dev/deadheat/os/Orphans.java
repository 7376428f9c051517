package dev.deadheat.os;

import java.nio.file.Path;
import java.util.stream.Stream;

/** What a run leaves when its fork server dies, and so cannot end it. */
public final class Orphans {
  private Orphans() {}

  /**
   * The server leads a session, but a daemon leaves that. The ids of the run's processes come from
   * memory that the program can write, so each must show that it has the memory mapped.
   */
  public static void end(long server, Stream<ProcessHandle> run, Path shared) {
    run.filter(process -> Proc.text(process.pid(), "maps").contains(shared.getFileName() + "/"))
        .filter(process -> !process.equals(ProcessHandle.current()))
        .forEach(ProcessHandle::destroyForcibly);
    if (server > 1) {
      ProcessHandle.allProcesses()
          .filter(process -> Proc.isInSession(process.pid(), server))
          .forEach(ProcessHandle::destroyForcibly);
    }
  }
}

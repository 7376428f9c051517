package dev.deadheat.os;

import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;

/** What a run leaves when its fork server dies, and so cannot end it. */
public final class Orphans {
  private final String mapping;
  private final OptionalLong session;

  /**
   * To be made while the server lives. It leads a session, but the id that it gives may be of
   * another pid namespace, or overwritten by the program. So that counts only if it names the
   * process that was started, or a descendant.
   */
  public Orphans(ProcessHandle started, long server, Path shared) {
    mapping = "/" + shared.getFileName() + "/";
    Optional<ProcessHandle> ancestor =
        server > 1 && server <= Integer.MAX_VALUE ? ProcessHandle.of(server) : Optional.empty();
    while (ancestor.isPresent() && !ancestor.get().equals(started)) {
      ancestor = ancestor.get().parent();
    }
    session = ancestor.isPresent() ? OptionalLong.of(server) : OptionalLong.empty();
  }

  public void end() {
    find().forEach(Kill::process);
  }

  /** A daemon leaves the session, but still has the shared memory mapped. */
  List<ProcessHandle> find() {
    return ProcessHandle.allProcesses()
        .filter(
            process ->
                (session.isPresent() && Proc.isInSession(process.pid(), session.getAsLong()))
                    || Proc.text(process.pid(), "maps").contains(mapping))
        .toList();
  }
}

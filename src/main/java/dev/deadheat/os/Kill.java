package dev.deadheat.os;

import java.util.function.IntConsumer;

/**
 * The guard of every SIGKILL that goes to a process by its id. kill(2) takes 0 and less for a whole
 * group, or for every process of the user's.
 */
public final class Kill {
  private Kill() {}

  public static void process(ProcessHandle process) {
    byId(process.pid(), _ -> process.destroyForcibly());
  }

  /** Has the sender kill it, unless the id is no single process's, or is init's or Deadheat's. */
  public static void byId(long id, IntConsumer sender) {
    if (id > 1 && id <= Integer.MAX_VALUE && id != ProcessHandle.current().pid()) {
      sender.accept((int) id);
    }
  }
}

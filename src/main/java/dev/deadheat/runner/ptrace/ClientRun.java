package dev.deadheat.runner.ptrace;

/** The --client command of one run. It starts when the server listens and is idle. */
final class ClientRun {
  /** A server that never waits is ready this long after it has begun to listen. */
  private static final long READY_AFTER = 1_000_000_000;

  /** How long a server may go on working once its client has gone. */
  private static final long GRACE = 2_000_000_000;

  private final ProcessTree processTree;
  private final ProcessBuilder command;
  private boolean hasStarted;
  private long since;

  ClientRun(ProcessTree processTree, ProcessBuilder command) {
    this.processTree = processTree;
    this.command = command;
  }

  /** Returns whether the run is over. */
  boolean follow(NativeScheduler server) {
    long now = System.nanoTime();
    boolean isDue = hasStarted ? processTree.clientStatus() != null : server.hasListened();
    if (!isDue) {
      since = now;
    } else if (!hasStarted && (server.isIdle() || now - since > READY_AFTER)) {
      hasStarted = true;
      processTree.startClient(command);
    } else if (hasStarted) {
      return now - since > (server.isIdle() && !server.hasHolds() ? GRACE / 20 : GRACE);
    }
    return false;
  }
}

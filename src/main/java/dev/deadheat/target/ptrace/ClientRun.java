package dev.deadheat.target.ptrace;

/** The --client command of one run. It starts when the server listens and has come to rest. */
final class ClientRun {
  /** A server that never waits is ready this long after it has begun to listen. */
  private static final long READY_AFTER = 1_000_000_000;

  /** How long a server may go on working once its client has gone. */
  private static final long AFTERMATH = 2_000_000_000;

  private final Family family;
  private final ProcessBuilder command;
  private boolean hasStarted;
  private long since;

  ClientRun(Family family, ProcessBuilder command) {
    this.family = family;
    this.command = command;
  }

  /** Returns whether the run is over. */
  boolean follow(Conductor server) {
    long now = System.nanoTime();
    boolean isDue = hasStarted ? family.clientStatus() != null : server.hasListened();
    if (!isDue) {
      since = now;
    } else if (!hasStarted && (server.isIdle() || now - since > READY_AFTER)) {
      hasStarted = true;
      family.startClient(command);
    } else if (hasStarted) {
      return now - since > (server.isIdle() && !server.hasHolds() ? AFTERMATH / 20 : AFTERMATH);
    }
    return false;
  }
}

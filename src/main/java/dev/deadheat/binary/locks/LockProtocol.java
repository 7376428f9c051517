package dev.deadheat.binary.locks;

/**
 * How an acquiring instruction takes its lock, and where the thread then waits.
 *
 * @param offset of the awaited word from its base
 */
public record LockProtocol(LockKind kind, Base base, long offset) {
  public enum Base {
    /** The word that the atomic touched. */
    WORD,
    /** The node that the thread swapped in, as in an MCS lock. */
    OWN_NODE,
    /** The node that it swapped out, as in a CLH lock. */
    NODE_AHEAD
  }

  public static LockProtocol onItsWord(LockKind kind) {
    return new LockProtocol(kind, Base.WORD, 0);
  }
}

package dev.deadheat.model.run;

/** What a step does. Named as in the probe's {@code event_kind}. */
public enum StepKind {
  READ,
  WRITE,
  ATOMIC_READ,
  ATOMIC_WRITE,
  FREE,
  LOCK,
  READ_LOCK,
  UNLOCK,
  /** On a condition, semaphore, barrier or futex. */
  SYNC,
  /** On a stream or a descriptor. */
  IO,
  CREATE,
  JOIN,
  YIELD,
  EXIT,
  /** Of a lock, condition, semaphore or barrier. */
  INIT,
  DESTROY,
  FORK,
  /** Of a descriptor. */
  CLOSE,
  CLOSE_ON_EXEC,
  FILE_READ,
  FILE_WRITE,
  /** Recorded only where a freed block could be used again, or is. */
  ALLOCATE,
  /** Of a thread from its routine. */
  RETURN,
  /** These five only say more about the step at their point. */
  CALL_ERROR,
  LIBRARY_LOCK,
  SIGNAL_SOURCE,
  SIGNAL_MASK,
  SIGNAL;

  public boolean isRemark() {
    return compareTo(CALL_ERROR) >= 0;
  }

  public boolean isOnFile() {
    return this == FILE_READ || this == FILE_WRITE;
  }

  public boolean isAccess() {
    return isPlain() || isAtomic();
  }

  public boolean isPlain() {
    return this == READ || overwrites();
  }

  /** Whether it changes memory, and is no atomic. */
  public boolean overwrites() {
    return this == WRITE || this == FREE || this == INIT || this == DESTROY;
  }

  public boolean isAtomic() {
    return this == ATOMIC_READ || this == ATOMIC_WRITE;
  }

  public boolean isRead() {
    return this == READ || this == ATOMIC_READ;
  }

  public boolean isStore() {
    return this == WRITE || this == ATOMIC_WRITE;
  }

  public boolean isAcquisition() {
    return this == LOCK || this == READ_LOCK;
  }
}

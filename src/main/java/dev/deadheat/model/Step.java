package dev.deadheat.model;

/**
 * One operation of one thread.
 *
 * @param nth which arrival of the thread at the site this is; 0 if no point can name it
 * @param value what was read or written; for a creation, the new thread's number
 */
public record Step(
    RunThread thread, StepKind kind, Context context, int nth, long address, int size, long value) {
  /** The probe could not safely look at the memory. */
  public static final long UNKNOWN_VALUE = 0xDEAD0000DEAD0000L;

  /** Values of a step on a condition or a semaphore. */
  public static final long WAITS = 1;

  public static final long WAKES = 2;

  public Site site() {
    return context.site();
  }

  public boolean canBeHeld() {
    return nth > 0 && context.siteId() != 0;
  }

  public boolean overlaps(Step other) {
    return address < other.address + other.size && other.address < address + size;
  }

  /** Whether the two would be a data race if nothing ordered them. */
  public boolean couldRace(Step other) {
    return kind.isAccess()
        && other.kind.isAccess()
        && !(kind.isAtomic() && other.kind.isAtomic())
        && !(kind.isRead() && other.kind.isRead());
  }
}

package dev.deadheat.model.run;

import dev.deadheat.model.plan.Choice;
import dev.deadheat.model.plan.Context;
import dev.deadheat.model.plan.Site;
import dev.deadheat.model.plan.ThreadName;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One operation of one thread.
 *
 * @param nth which arrival of the thread at the site this is; 0 if no point can name it
 * @param value what was read or written; for a creation, the new thread's number
 * @param pointee what the value points to; known only in a recording of every step
 * @param choice what the run decided here; null for the default
 */
public record Step(
    RunThread thread,
    StepKind kind,
    Context context,
    int nth,
    long address,
    int size,
    long value,
    @Nullable Memory pointee,
    @Nullable Choice choice) {
  /** The probe could not safely look at the memory. */
  public static final long UNKNOWN_VALUE = 0xDEAD0000DEAD0000L;

  /** The number of a step's process lies above its address, so that processes share no memory. */
  public static final int PROCESS_SHIFT = 48;

  /** The step is a call that uses the C library's hidden state. */
  public static final long HIDDEN_VALUE = UNKNOWN_VALUE + 1;

  /** The size of a step that uses a lock or its like. Other steps that are no accesses have 1. */
  private static final int OBJECT_WORD = 4;

  /** What a step of kind SYNC does. The order is that of the probe's {@code sync_role}. */
  public enum Role {
    OTHER,
    /** On a semaphore. */
    WAITS,
    WAKES,
    WAKES_ONE,
    /** On a condition or a futex. */
    AWAITS_WAKE_UP;

    private static final List<Role> ALL = List.of(values());

    public boolean waits() {
      return this == WAITS || this == AWAITS_WAKE_UP;
    }
  }

  public Step(
      RunThread thread,
      StepKind kind,
      Context context,
      int nth,
      long address,
      int size,
      long value) {
    this(thread, kind, context, nth, address, size, value, null, null);
  }

  public boolean isValueKnown() {
    return value != UNKNOWN_VALUE && value != HIDDEN_VALUE;
  }

  public Role role() {
    return kind == StepKind.SYNC && value > 0 && value < Role.ALL.size()
        ? Role.ALL.get((int) value)
        : Role.OTHER;
  }

  /** Using a lock, condition, semaphore or barrier reads it. */
  public boolean usesObject() {
    return size == OBJECT_WORD && !kind.isAccess();
  }

  public Site site() {
    return context.site();
  }

  /** The address as the program sees it. */
  public long addressInProcess() {
    return address & ((1L << PROCESS_SHIFT) - 1);
  }

  /** Of a fork: the first thread of its child. */
  public ThreadName forkedChild() {
    return thread.name().child((int) value);
  }

  public boolean canBeHeld() {
    return nth > 0 && context.siteId() != 0;
  }

  public boolean overlaps(Step other) {
    return address < other.address + other.size && other.address < address + size;
  }

  /** Whether the two would be a data race if nothing ordered them. */
  public boolean couldRace(Step other) {
    if (usesObject() || other.usesObject()) {
      return kind.overwrites() || other.kind.overwrites();
    }
    return kind.isAccess()
        && other.kind.isAccess()
        && !(kind.isAtomic() && other.kind.isAtomic())
        && !(kind.isRead() && other.kind.isRead());
  }
}

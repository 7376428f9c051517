package dev.deadheat.model.run;

import dev.deadheat.model.plan.Choice;
import dev.deadheat.model.plan.Context;
import dev.deadheat.model.plan.Site;
import dev.deadheat.model.plan.ThreadName;
import dev.deadheat.model.probe.EnumCodes;
import dev.deadheat.model.probe.Probe;
import org.jspecify.annotations.Nullable;

/**
 * One operation of one thread.
 *
 * @param nth which arrival of the thread at the site this is; 0 if no point can name it
 * @param value what was read or written; for a creation, the new thread's number
 * @param pointee what the value points to; known only in a recording of every step
 * @param choice what the run decided here; null for the default
 * @param call the function that it calls, where its kind does not say enough
 * @param signal the one whose handler it is in; 0 outside handlers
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
    @Nullable Choice choice,
    @Nullable String call,
    int signal) {
  /** The probe could not safely look at the memory. */
  public static final long UNKNOWN_VALUE = Probe.UNKNOWN_VALUE;

  /** The number of a step's process lies above its address, so that processes share no memory. */
  public static final int PROCESS_SHIFT = 48;

  /** The step is a call that uses the C library's hidden state. */
  public static final long HIDDEN_VALUE = Probe.HIDDEN_VALUE;

  private static final EnumCodes<Role> ROLES = new EnumCodes<>(Role.class, "SYNC_", Probe::named);

  /** What a step of kind SYNC does. Named as in the probe's {@code sync_role}. */
  public enum Role {
    OTHER,
    /** On a semaphore. */
    WAITS,
    WAKES,
    WAKES_ONE,
    /** On a condition or a futex. */
    AWAITS_WAKE_UP,
    /** A try or a timed wait that did not get its lock. */
    REFUSED,
    SENDS_SIGNAL;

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
    this(thread, kind, context, nth, address, size, value, null, null, null, 0);
  }

  public boolean isValueKnown() {
    return value != UNKNOWN_VALUE && value != HIDDEN_VALUE;
  }

  public boolean isStale() {
    return choice != null && choice.kind() == Choice.Kind.STALE_VALUE;
  }

  public Role role() {
    Role role = kind == StepKind.SYNC ? ROLES.decode(value) : null;
    return role == null ? Role.OTHER : role;
  }

  /** Using a lock, condition, semaphore or barrier reads it. */
  public boolean usesObject() {
    return size == Probe.OBJECT_WORD && !kind.isAccess();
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

  /** Whether the address is that of a file or of shared memory, the same in each process. */
  public static boolean isRunWide(long address) {
    return address >= Probe.RUN_WIDE_SPACE && address >>> PROCESS_SHIFT == 0;
  }

  /** A fork is on all of them. */
  public boolean isOnDescriptor() {
    long offset = addressInProcess() - Probe.DESCRIPTOR_SPACE;
    return address > 0
        && offset >= 0
        && offset < (long) Probe.MAX_DESCRIPTORS * Probe.DESCRIPTOR_STRIDE;
  }

  /** Of a step that unloads a library: its path. */
  public @Nullable String unloadedModule() {
    return kind == StepKind.FREE && pointee instanceof Memory.Global(Site start)
        ? start.module()
        : null;
  }

  public boolean canBeHeld() {
    return nth > 0 && context.siteId() != 0;
  }

  public boolean overlaps(Step other) {
    return address < other.address + other.size && other.address < address + size;
  }

  /** Whether the two would be a data race if nothing ordered them. */
  public boolean couldRace(Step other) {
    if (isOnDescriptor()) {
      return spoils(other) || other.spoils(this);
    }
    if (usesObject() || other.usesObject()) {
      return kind.overwrites() || other.kind.overwrites();
    }
    return kind.isAccess()
        && other.kind.isAccess()
        && !(kind.isAtomic() && other.kind.isAtomic())
        && !(kind.isRead() && other.kind.isRead());
  }

  /** A fork uses every descriptor, but only a flag that comes too late makes that a fault. */
  private boolean spoils(Step use) {
    return kind == (use.kind == StepKind.FORK ? StepKind.CLOSE_ON_EXEC : StepKind.CLOSE);
  }

  /** Whether the order of two steps on one file or descriptor can change what either does. */
  public boolean conflictsOnFile(Step other) {
    if (isOnDescriptor()) {
      return couldRace(other) || kind == StepKind.CLOSE || other.kind == StepKind.CLOSE;
    }
    return kind.isOnFile() && (kind == StepKind.FILE_WRITE || other.kind == StepKind.FILE_WRITE);
  }
}

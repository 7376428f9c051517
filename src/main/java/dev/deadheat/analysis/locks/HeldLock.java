package dev.deadheat.analysis.locks;

import dev.deadheat.model.run.Step;
import dev.deadheat.model.run.StepKind;
import org.jspecify.annotations.Nullable;

/**
 * A lock that a thread holds, and those that it took before.
 *
 * @param time of the acquisition, in steps of the trace
 */
public record HeldLock(Step acquisition, long time, @Nullable HeldLock outer) {
  public long address() {
    return acquisition.address();
  }

  public boolean excludes(HeldLock other) {
    return address() == other.address()
        && (acquisition.kind() == StepKind.LOCK || other.acquisition.kind() == StepKind.LOCK);
  }

  /** The outermost of {@code mine} that keeps a thread with {@code theirs} out; null if none. */
  public static @Nullable HeldLock shared(@Nullable HeldLock mine, @Nullable HeldLock theirs) {
    HeldLock found = null;
    for (HeldLock lock = mine; lock != null; lock = lock.outer) {
      for (HeldLock other = theirs; other != null; other = other.outer) {
        if (lock.excludes(other)) {
          found = lock;
        }
      }
    }
    return found;
  }

  /** The outermost hold of the lock at this address. */
  public static @Nullable HeldLock find(@Nullable HeldLock locks, long address) {
    HeldLock found = null;
    for (HeldLock lock = locks; lock != null; lock = lock.outer) {
      if (lock.address() == address) {
        found = lock;
      }
    }
    return found;
  }

  /** Without the innermost hold of the lock at this address. */
  public static @Nullable HeldLock without(@Nullable HeldLock locks, long address) {
    if (locks == null) {
      return null;
    }
    return locks.address() == address
        ? locks.outer
        : new HeldLock(locks.acquisition, locks.time, without(locks.outer, address));
  }

  public static boolean areSame(@Nullable HeldLock a, @Nullable HeldLock b) {
    if (a == null || b == null) {
      return a == null && b == null;
    }
    return a.address() == b.address()
        && a.acquisition.context().id() == b.acquisition.context().id()
        && areSame(a.outer, b.outer);
  }
}

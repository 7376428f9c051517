package dev.deadheat.analysis.locks;

import dev.deadheat.binary.locks.LockKind;
import dev.deadheat.model.run.Step;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Follows a word that threads compete for. A hold lasts from an atomic that changes the free word
 * to the holder's next write. Counting holds are shared, so a reference count that is mistaken for
 * one keeps none of its users apart.
 */
final class FlagLock {
  private record Claim(Step atomic, boolean isShared, int index, long freeValue) {
    FoundHold until(int end) {
      return new FoundHold(atomic, isShared, index, end);
    }

    boolean isUndoneBy(Step write) {
      return write.value() == 0 || (write.value() == freeValue && freeValue != Step.UNKNOWN_VALUE);
    }
  }

  private final LockEvidence evidence;
  private final Map<Integer, Claim> holders = new LinkedHashMap<>();

  /** By thread, an attempt that found the word taken, or that another thread undid. */
  private final Map<Integer, Step> failed = new HashMap<>();

  private long value = Step.UNKNOWN_VALUE;

  FlagLock(LockEvidence evidence) {
    this.evidence = evidence;
  }

  /** {@code kind} is null unless the write's site is an acquiring one. */
  void write(Step write, @Nullable LockKind kind, int index) {
    int thread = write.thread().number();
    Claim own = holders.remove(thread);
    Step attempt = failed.remove(thread);
    if (own != null && (kind == null || own.isUndoneBy(write))) {
      evidence.addReleased(own.until(index), write);
    } else if (kind == LockKind.COUNTING || (kind != null && write.value() != 0)) {
      attempt(write, kind == LockKind.COUNTING, own, index);
    } else {
      if (attempt != null) {
        evidence.addSequel(attempt, write);
      }
      oustHolders(write);
    }
    value = write.value();
  }

  private void attempt(Step write, boolean isShared, @Nullable Claim own, int index) {
    int thread = write.thread().number();
    boolean changes = write.value() != value || value == Step.UNKNOWN_VALUE;
    if (own != null && changes && !(own.isShared() && isShared)) {
      // Taken again with no unlock between, as a running maximum is.
      evidence.refute(own.atomic());
    }
    if (changes && holders.values().stream().allMatch(other -> isShared && other.isShared())) {
      holders.put(thread, new Claim(write, isShared, index, value));
    } else if (!isShared) {
      failed.put(thread, write);
    }
  }

  /** Whoever seemed to hold a word that another thread frees was only waiting for it. */
  private void oustHolders(Step write) {
    for (Claim claim : holders.values().stream().toList()) {
      if (!claim.isShared() && claim.isUndoneBy(write)) {
        int thread = claim.atomic().thread().number();
        holders.remove(thread);
        failed.put(thread, claim.atomic());
      }
    }
  }

  void threadEnded(int thread) {
    Claim claim = holders.remove(thread);
    if (claim != null) {
      evidence.refute(claim.atomic());
    }
  }

  void cutShort(int index) {
    holders.values().forEach(claim -> evidence.addUnfinished(claim.until(index)));
    holders.clear();
  }
}

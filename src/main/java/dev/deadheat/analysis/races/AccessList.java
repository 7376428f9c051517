package dev.deadheat.analysis.races;

import dev.deadheat.model.run.Step;
import dev.deadheat.model.run.StepKind;
import java.util.Arrays;
import java.util.function.BiConsumer;
import java.util.function.Predicate;

/**
 * The accesses that are remembered in one cell of memory. Each has a tag, so that a scan passes
 * over most of them without loading them.
 */
final class AccessList {
  private static final int MOST_ACCESSES = 32;
  private static final int MOST_THREADS_A_SITE = 4;

  /** The bits of a tag, below its thread and its site. */
  private static final long PASSIVE = 1;

  private static final long IN_HANDLER = 2;
  private static final int THREAD_SHIFT = 2;
  private static final long THREAD = 0xFFFF_FFFCL;
  private static final int SITE_SHIFT = Integer.SIZE;

  private static final Access[] NO_ACCESSES = {};
  private static final long[] NO_TAGS = {};

  private Access[] accesses = NO_ACCESSES;
  private long[] tags = NO_TAGS;
  private int size;

  static long tagOf(Step step) {
    StepKind kind = step.kind();
    boolean isPassive = kind.isRead() || kind.isAcquisition() || kind == StepKind.UNLOCK;
    return (long) step.context().siteId() << SITE_SHIFT
        | (long) step.thread().number() << THREAD_SHIFT
        | (step.signal() == 0 ? 0 : IN_HANDLER)
        | (isPassive ? PASSIVE : 0);
  }

  /**
   * A rival is of another thread, unless neither changes anything; or of the same thread, with just
   * one of the two in a handler.
   */
  void showRivals(Access access, long tag, BiConsumer<Access, Access> rivals) {
    for (int i = 0; i < size; i++) {
      long difference = tags[i] ^ tag;
      boolean isRival =
          (difference & THREAD) != 0
              ? (tags[i] & tag & PASSIVE) == 0
              : (difference & IN_HANDLER) != 0;
      if (isRival && accesses[i].step().overlaps(access.step())) {
        rivals.accept(accesses[i], access);
      }
    }
  }

  /**
   * Of like accesses it keeps the first of the latest epoch, and of many threads a few. Returns
   * whether the list has grown.
   */
  boolean remember(Access access, long tag) {
    int atSameSite = 0;
    int replaceable = -1;
    for (int i = 0; i < size; i++) {
      if ((tags[i] ^ tag) >>> SITE_SHIFT != 0) {
        continue;
      }
      Access earlier = accesses[i];
      if (tags[i] == tag && earlier.isLike(access)) {
        if (earlier.certainEpoch() != access.certainEpoch()) {
          accesses[i] = access;
        }
        return false;
      }
      if (earlier.step().overlaps(access.step())
          && ValueKind.of(earlier.step()) == ValueKind.of(access.step())) {
        atSameSite++;
        replaceable = i;
      }
    }
    if (atSameSite >= MOST_THREADS_A_SITE) {
      set(replaceable, access, tag);
      return false;
    }
    boolean grows = size < MOST_ACCESSES;
    if (!grows) {
      remove(MOST_ACCESSES / 2);
    } else if (size == tags.length) {
      accesses = Arrays.copyOf(accesses, Math.max(2, 2 * size));
      tags = Arrays.copyOf(tags, accesses.length);
    }
    set(size++, access, tag);
    return grows;
  }

  /** Returns how many it removed. */
  int removeIf(Predicate<Step> isGone) {
    int before = size;
    for (int i = size - 1; i >= 0; i--) {
      if (isGone.test(accesses[i].step())) {
        remove(i);
      }
    }
    return before - size;
  }

  private void set(int index, Access access, long tag) {
    accesses[index] = access;
    tags[index] = tag;
  }

  private void remove(int index) {
    size--;
    System.arraycopy(accesses, index + 1, accesses, index, size - index);
    System.arraycopy(tags, index + 1, tags, index, size - index);
  }
}

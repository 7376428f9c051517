package dev.deadheat.analysis;

import dev.deadheat.model.Step;
import it.unimi.dsi.fastutil.longs.Long2ObjectMap;
import it.unimi.dsi.fastutil.longs.Long2ObjectOpenHashMap;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.BiConsumer;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/**
 * The accesses worth remembering at each address. Its size follows the memory touched, and not the
 * length of the run.
 */
final class AccessHistory {
  private static final int WORD_SHIFT = 3;
  private static final int PAGE_SHIFT = 9;
  private static final int WORDS_A_PAGE = 1 << (PAGE_SHIFT - WORD_SHIFT);
  private static final int LONGEST_WORD_ACCESS = 16;
  private static final int MOST_ACCESSES_A_CELL = 32;
  private static final int MOST_THREADS_A_SITE = 4;

  /** About 200 MB. Later memory is compared with what is known, but not remembered. */
  private static final int MOST_ACCESSES = 1_500_000;

  /** Long accesses are kept once for the page, in place of once for each word. */
  private static final class Page {
    final List<Access> ranges = new ArrayList<>(0);
    final @Nullable Cell[] words = new Cell[WORDS_A_PAGE];
  }

  private static final class Cell {
    final List<Access> accesses = new ArrayList<>(2);
  }

  private final Long2ObjectMap<Page> pages = new Long2ObjectOpenHashMap<>();
  private int size;

  /** Shows {@code rivals} the remembered accesses of other threads that overlap, then remembers. */
  void add(Access access, BiConsumer<Access, Access> rivals) {
    Step step = access.step();
    long end = step.address() + step.size() - 1;
    boolean isLong = step.size() > LONGEST_WORD_ACCESS;
    for (long number = step.address() >>> PAGE_SHIFT; number <= end >>> PAGE_SHIFT; number++) {
      Page page = pages.get(number);
      if (page == null) {
        if (size >= MOST_ACCESSES) {
          continue;
        }
        page = new Page();
        pages.put(number, page);
        size += 2;
      }
      showRivals(page.ranges, access, rivals);
      if (isLong) {
        remember(page.ranges, access);
      }
      for (int word = firstWord(number, step.address()); word <= lastWord(number, end); word++) {
        Cell cell = page.words[word];
        if (cell == null && !isLong && size < MOST_ACCESSES) {
          cell = new Cell();
          page.words[word] = cell;
        }
        if (cell != null) {
          showRivals(cell.accesses, access, rivals);
          if (!isLong) {
            remember(cell.accesses, access);
          }
        }
      }
    }
  }

  void forget(long address, long length) {
    long end = address + length - 1;
    long first = address >>> PAGE_SHIFT;
    long last = end >>> PAGE_SHIFT;
    // A thread's stack spans far more pages than a small program touches.
    long[] numbers =
        last - first < pages.size()
            ? LongStream.rangeClosed(first, last).toArray()
            : pages.keySet().toLongArray();
    for (long number : numbers) {
      Page page = number >= first && number <= last ? pages.get(number) : null;
      if (page != null) {
        page.ranges.removeIf(
            range ->
                range.step().address() <= end
                    && address < range.step().address() + range.step().size());
        Arrays.fill(page.words, firstWord(number, address), lastWord(number, end) + 1, null);
      }
    }
  }

  private static int firstWord(long page, long address) {
    return (int) (Math.max(address - (page << PAGE_SHIFT), 0) >>> WORD_SHIFT);
  }

  private static int lastWord(long page, long end) {
    return (int) Math.min((end - (page << PAGE_SHIFT)) >>> WORD_SHIFT, WORDS_A_PAGE - 1);
  }

  private static void showRivals(
      List<Access> known, Access access, BiConsumer<Access, Access> rivals) {
    for (int i = 0; i < known.size(); i++) {
      Access earlier = known.get(i);
      if (earlier.thread() != access.thread() && earlier.step().overlaps(access.step())) {
        rivals.accept(earlier, access);
      }
    }
  }

  /** Of like accesses it keeps the first of the latest epoch, and of many threads a few. */
  private void remember(List<Access> known, Access access) {
    int atSameSite = 0;
    int replaceable = -1;
    for (int i = 0; i < known.size(); i++) {
      Access earlier = known.get(i);
      if (earlier.step().context().siteId() != access.step().context().siteId()) {
        continue;
      }
      if (earlier.isLike(access)) {
        if (earlier.certainEpoch() != access.certainEpoch()) {
          known.set(i, access);
        }
        return;
      }
      if (ValueKind.of(earlier.step()) == ValueKind.of(access.step())
          && earlier.step().overlaps(access.step())) {
        atSameSite++;
        replaceable = i;
      }
    }
    if (atSameSite >= MOST_THREADS_A_SITE) {
      known.set(replaceable, access);
    } else if (known.size() >= MOST_ACCESSES_A_CELL) {
      known.remove(MOST_ACCESSES_A_CELL / 2);
      known.add(access);
    } else {
      known.add(access);
      size++;
    }
  }
}

package dev.deadheat.analysis.calls;

import dev.deadheat.model.plan.CallControl;
import it.unimi.dsi.fastutil.ints.IntArrayList;
import it.unimi.dsi.fastutil.ints.IntList;
import it.unimi.dsi.fastutil.longs.Long2IntMap;
import it.unimi.dsi.fastutil.longs.Long2IntOpenHashMap;
import it.unimi.dsi.fastutil.longs.LongArrayList;
import it.unimi.dsi.fastutil.longs.LongList;
import it.unimi.dsi.fastutil.longs.LongOpenHashSet;
import it.unimi.dsi.fastutil.longs.LongSet;
import java.util.ArrayList;
import java.util.List;
import java.util.function.LongConsumer;

/**
 * Calls, which of them are adjacent, and which pairs of them have been concurrent. Calls get small
 * numbers, so that a pair is one long.
 */
public final class CallGraph {
  /** About 2 GB. Beyond it, new pairs are neither counted nor mutated. */
  public static final int MOST_PAIRS = 100_000_000;

  /** An interpreter's loop has hundreds of callees, which would crowd out all other mutants. */
  private static final int MOST_NEIGHBOURS = 16;

  private static final int MOST_SUGGESTIONS = 3_000_000;

  private final Long2IntMap numbers = new Long2IntOpenHashMap();
  private final LongList names = new LongArrayList();
  private final List<IntList> neighbours = new ArrayList<>();
  private final LongSet covered = new LongOpenHashSet();
  private final LongSet suggested = new LongOpenHashSet();
  private long generated;
  private long realised;

  public static long pair(int a, int b) {
    return (long) Math.min(a, b) << Integer.SIZE | Math.max(a, b);
  }

  public static int first(long pair) {
    return (int) (pair >>> Integer.SIZE);
  }

  public static int second(long pair) {
    return (int) pair;
  }

  int number(long name) {
    int number = numbers.getOrDefault(name, names.size());
    if (number == names.size()) {
      numbers.put(name, number);
      names.add(name);
      neighbours.add(new IntArrayList(2));
    }
    return number;
  }

  public int callCount() {
    return names.size();
  }

  public CallControl.Pair named(long pair) {
    return new CallControl.Pair(names.getLong(first(pair)), names.getLong(second(pair)));
  }

  /** Returns whether that is new. */
  boolean connect(int a, int b) {
    boolean isNewToA = addNeighbour(a, b);
    return addNeighbour(b, a) || isNewToA;
  }

  private boolean addNeighbour(int call, int other) {
    IntList known = neighbours.get(call);
    return call != other
        && known.size() < MOST_NEIGHBOURS
        && !known.contains(other)
        && known.add(other);
  }

  /** Returns whether the pair is new. */
  boolean cover(long pair) {
    boolean isNew = covered.size() < MOST_PAIRS && covered.add(pair);
    realised += isNew && suggested.remove(pair) ? 1 : 0;
    return isNew;
  }

  public boolean isCovered(long pair) {
    return covered.contains(pair);
  }

  /** CONZZER's Algorithm 1 for one pair: each side is replaced by each call adjacent to it. */
  public void mutate(long pair, LongConsumer possible) {
    int a = first(pair);
    int b = second(pair);
    neighbours.get(a).forEach(next -> suggest(pair(next, b), possible));
    neighbours.get(b).forEach(next -> suggest(pair(a, next), possible));
  }

  private void suggest(long pair, LongConsumer possible) {
    if (covered.contains(pair)) {
      return;
    }
    if (suggested.size() == MOST_SUGGESTIONS) {
      suggested.clear();
    }
    generated += suggested.add(pair) ? 1 : 0;
    possible.accept(pair);
  }

  public int coveredCount() {
    return covered.size();
  }

  /** The pairs that mutation has given: the paper's Gen. */
  public long generatedCount() {
    return generated;
  }

  /** Those of them that a run then covered: the paper's Real. */
  public long realisedCount() {
    return realised;
  }
}

package dev.deadheat.search.calls;

import dev.deadheat.analysis.calls.CallGraph;
import it.unimi.dsi.fastutil.longs.Long2IntMap;
import it.unimi.dsi.fastutil.longs.Long2IntOpenHashMap;
import it.unimi.dsi.fastutil.longs.LongArrayList;
import it.unimi.dsi.fastutil.longs.LongList;
import java.util.SplittableRandom;

/** The call pairs that mutation has suggested and no run has covered yet. */
final class PossiblePairs {
  private static final int MOST_POSSIBLE = 1 << 16;
  private static final int MOST_PARENTS = 1 << 18;

  /** Most pairs that are never met are kept apart by a lock or a condition. */
  private static final int MOST_TRIES = 3;

  private final CallGraph graph;
  private final SplittableRandom random;
  private final LongList unmutated = new LongArrayList();
  private final LongList mutated = new LongArrayList();
  private final LongList possible = new LongArrayList();
  private final Long2IntMap tries = new Long2IntOpenHashMap(0);

  PossiblePairs(CallGraph graph, SplittableRandom random) {
    this.graph = graph;
    this.random = random;
  }

  /** They are mutated only when there is room, so memory stays bounded. */
  void addCovered(LongList pairs) {
    pairs.forEach(pair -> keep(unmutated, pair));
  }

  private void keep(LongList parents, long pair) {
    if (parents.size() < MOST_PARENTS) {
      parents.add(pair);
    } else {
      parents.set(random.nextInt(MOST_PARENTS), pair);
    }
  }

  /** The pairs that wait to be tried or to be mutated. */
  int deferred() {
    return possible.size() + unmutated.size();
  }

  /** At most this many, chosen at random. */
  LongList select(int count) {
    refill();
    LongList chosen = new LongArrayList();
    LongList again = new LongArrayList();
    while (chosen.size() < count && !possible.isEmpty()) {
      long pair = takeAny(possible);
      int tried = tries.remove(pair) + 1;
      if (graph.isCovered(pair)) {
        continue;
      }
      chosen.add(pair);
      if (tried < MOST_TRIES) {
        tries.put(pair, tried);
        again.add(pair);
      }
    }
    possible.addAll(again);
    return chosen;
  }

  private void refill() {
    if (possible.isEmpty() && unmutated.isEmpty()) {
      // Later runs have shown more neighbours, and another order may let a pair meet.
      unmutated.addAll(mutated);
      mutated.clear();
    }
    while (possible.size() < MOST_POSSIBLE && !unmutated.isEmpty()) {
      long parent = takeAny(unmutated);
      keep(mutated, parent);
      graph.mutate(parent, this::add);
    }
    // Short threads run one after another, which covers nothing to mutate.
    int calls = graph.callCount();
    for (int i = possible.isEmpty() ? Math.min(calls, MOST_POSSIBLE) : 0; i > 0; i--) {
      add(CallGraph.pair(random.nextInt(calls), random.nextInt(calls)));
    }
  }

  private void add(long pair) {
    if (!tries.containsKey(pair)) {
      tries.put(pair, 0);
      possible.add(pair);
    }
  }

  private long takeAny(LongList list) {
    int index = random.nextInt(list.size());
    long taken = list.set(index, list.getLong(list.size() - 1));
    list.removeLong(list.size() - 1);
    return taken;
  }
}

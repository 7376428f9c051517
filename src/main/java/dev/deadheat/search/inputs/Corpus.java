package dev.deadheat.search.inputs;

import dev.deadheat.model.run.Input;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.PriorityQueue;
import org.jspecify.annotations.Nullable;

/**
 * The inputs that were kept, and whose turn it is to be mutated. Each gets a share of the work by
 * its merit: call pairs count for more than branches, as in CONZZER IV-C.
 */
final class Corpus {
  enum Merit {
    NONE(1),
    BRANCHES(4),
    CALL_PAIRS(16);

    private final int weight;

    Merit(int weight) {
      this.weight = weight;
    }
  }

  static final class Entry {
    final Input input;

    /** Some of those that the program made on it. */
    List<Comparison> comparisons = List.of();

    private final int number;
    private final double cost;
    private Merit merit;
    private long turnsSinceNews;
    private double nextTurn;

    private Entry(Input input, int number, Merit merit, long steps) {
      this.input = input;
      this.number = number;
      this.merit = merit;
      cost = 1 + steps / STEPS_A_START + input.length() / BYTES_A_START;
    }

    Merit merit() {
      return merit;
    }
  }

  /** About as many steps as take the time that starting a run does. */
  private static final double STEPS_A_START = 100_000;

  /** A mutation of a longer input is less likely to hit what matters. */
  private static final double BYTES_A_START = 2048;

  /** An input's share starts threefold, and has lost half of that gain after this many turns. */
  private static final double FRESH_TURNS = 256;

  private final List<Entry> entries = new ArrayList<>();
  private final Map<Input, Entry> byInput = new HashMap<>();
  private final PriorityQueue<Entry> turns =
      new PriorityQueue<>(
          Comparator.<Entry>comparingDouble(entry -> entry.nextTurn)
              .thenComparingInt(entry -> entry.number));
  private double now;
  private long bytes;

  void add(Input input, Merit merit, long steps) {
    Entry entry = new Entry(input, entries.size(), merit, steps);
    entry.nextTurn = now;
    entries.add(entry);
    byInput.put(input, entry);
    turns.add(entry);
    bytes += input.length();
  }

  @Nullable Entry find(Input input) {
    return byInput.get(input);
  }

  void reward(Entry entry, Merit merit) {
    entry.merit = Collections.max(List.of(entry.merit, merit));
    entry.turnsSinceNews = 0;
  }

  /** Stride scheduling: a turn puts the next off by its cost over the input's weight. */
  Entry next() {
    Entry entry = turns.remove();
    now = entry.nextTurn;
    double freshness = 1 + 2 * FRESH_TURNS / (FRESH_TURNS + entry.turnsSinceNews++);
    entry.nextTurn += entry.cost / (entry.merit.weight * freshness);
    turns.add(entry);
    return entry;
  }

  List<Entry> entries() {
    return entries;
  }

  long bytes() {
    return bytes;
  }
}

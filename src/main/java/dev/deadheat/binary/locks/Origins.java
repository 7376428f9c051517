package dev.deadheat.binary.locks;

import java.util.ArrayList;
import java.util.List;

/** Where a value's content comes from: nodes that read memory, arguments, and loop counters. */
record Origins(List<Origin> all) {
  sealed interface Origin {}

  record Read(int node) implements Origin {}

  record Argument(int register) implements Origin {}

  /** A variable that is stepped each time round the loop that this node heads. */
  record Counter(int header) implements Origin {}

  static final Origins NONE = new Origins(List.of());

  /** What a lock tests has few origins; a checksum's need not all be kept. */
  private static final int MOST = 12;

  static Origins of(Origin origin) {
    return new Origins(List.of(origin));
  }

  static Origins read(int node) {
    return of(new Read(node));
  }

  boolean hasRead(int node) {
    return all.contains(new Read(node));
  }

  List<Integer> reads() {
    List<Integer> nodes = new ArrayList<>();
    for (Origin origin : all) {
      if (origin instanceof Read(int node)) {
        nodes.add(node);
      }
    }
    return nodes;
  }

  Origins and(Origins other) {
    if (all.isEmpty()) {
      return other;
    }
    if (all.size() >= MOST || all.containsAll(other.all)) {
      return this;
    }
    List<Origin> both = new ArrayList<>(all);
    for (Origin origin : other.all) {
      if (both.size() < MOST && !both.contains(origin)) {
        both.add(origin);
      }
    }
    return new Origins(both);
  }
}

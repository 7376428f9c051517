package dev.deadheat.binary.locks;

import it.unimi.dsi.fastutil.ints.IntList;
import java.util.HashMap;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Objects;
import java.util.TreeSet;
import java.util.function.LongFunction;

/**
 * Runs a function symbolically. Each pass follows only forward edges; whatever a back edge would
 * have changed is remembered, and holds at that loop's header from the next pass on.
 */
final class DataFlow {
  /** Enough for loops nested deeper than any lock's; it keeps the work linear. */
  private static final int MOST_PASSES = 8;

  /** What a loop does to one register or slot. */
  private record Carried(boolean varies, Origins origins) {
    Value applyTo(Value value, int header, long place) {
      Expression expression = varies ? Expression.unknown(header, place) : value.expression();
      return new Value(expression, value.origins().and(origins));
    }
  }

  private final FlowGraph graph;
  private final LongFunction<Summary> callees;
  private final IntList order;
  private final int[] rank;

  /** By loop header, and then by place. */
  private final Map<Integer, Map<Long, Carried>> carried = new HashMap<>();

  private final NavigableSet<Long> publishedSlots = new TreeSet<>();
  private boolean hasChanged;

  private DataFlow(FlowGraph graph, LongFunction<Summary> callees) {
    this.graph = graph;
    this.callees = callees;
    order = graph.reversePostorder();
    rank = new int[graph.size()];
    for (int index = 0; index < order.size(); index++) {
      rank[order.getInt(index)] = index;
    }
    for (int node : order) {
      for (int next : graph.successors(node)) {
        if (rank[next] <= rank[node]) {
          carried.put(next, new HashMap<>());
        }
      }
    }
  }

  static Effects of(FlowGraph graph, LongFunction<Summary> callees) {
    DataFlow flow = new DataFlow(graph, callees);
    Effects effects = flow.pass();
    for (int passes = 1; flow.hasChanged && passes < MOST_PASSES; passes++) {
      effects = flow.pass();
    }
    return effects;
  }

  private Effects pass() {
    hasChanged = false;
    int published = publishedSlots.size();
    Effects effects = new Effects();
    Interpreter interpreter = new Interpreter(effects, callees, publishedSlots);
    Map<Integer, MachineState> arriving = new HashMap<>(Map.of(0, MachineState.atEntry()));
    Map<Integer, MachineState> atHeader = new HashMap<>();
    for (int node : order) {
      MachineState state = Objects.requireNonNull(arriving.remove(node));
      Map<Long, Carried> changes = carried.get(node);
      if (changes != null) {
        changes.forEach(
            (place, change) -> state.set(place, change.applyTo(state.get(place), node, place)));
        atHeader.put(node, state.copy());
      }
      // What happens inside abort() and its like is of no interest.
      if (graph.isExit(node) || !graph.successors(node).isEmpty()) {
        interpreter.run(node, graph.node(node), state);
      }
      for (int next : graph.successors(node)) {
        if (rank[next] <= rank[node]) {
          noteCarried(next, Objects.requireNonNull(atHeader.get(next)), state);
        } else {
          MachineState onward = graph.successors(node).size() == 1 ? state : state.copy();
          if (graph.isTakenOnZero(node, next)) {
            onward.assumeZero();
          }
          MachineState other = arriving.putIfAbsent(next, onward);
          if (other != null) {
            other.merge(onward, next);
          }
        }
      }
    }
    hasChanged |= publishedSlots.size() > published;
    return effects;
  }

  private void noteCarried(int header, MachineState first, MachineState again) {
    Map<Long, Carried> known = Objects.requireNonNull(carried.get(header));
    first.forEachPlace(
        place -> {
          Value before = first.get(place);
          Value after = again.get(place);
          if (before.equals(after)) {
            return;
          }
          boolean varies = !before.expression().equals(after.expression());
          Origins origins = after.origins();
          if (varies
              && before.expression().term() instanceof Term.Unknown
              && before.expression().term().equals(after.expression().term())) {
            origins = Origins.of(new Origins.Counter(header)).and(origins);
          }
          Carried old = known.getOrDefault(place, new Carried(false, Origins.NONE));
          Carried both = new Carried(old.varies() || varies, old.origins().and(origins));
          known.put(place, both);
          hasChanged |= !both.equals(old);
        });
  }
}

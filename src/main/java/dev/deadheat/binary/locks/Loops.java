package dev.deadheat.binary.locks;

import it.unimi.dsi.fastutil.ints.IntArrayList;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;

/**
 * Finds loops as strongly connected components, by Tarjan's algorithm. Unlike natural loops, these
 * may have several entries, as compiled futex locks do.
 */
final class Loops {
  interface EdgeFilter {
    boolean keeps(int from, int to);
  }

  private static final int DONE = Integer.MAX_VALUE;

  private final FlowGraph graph;
  private final EdgeFilter filter;
  private final int[] number;
  private final int[] lowest;
  private final int[] nextEdge;
  private final IntArrayList path = new IntArrayList();
  private final IntArrayList open = new IntArrayList();
  private final List<Set<Integer>> found = new ArrayList<>();
  private int visited;

  private Loops(FlowGraph graph, EdgeFilter filter) {
    this.graph = graph;
    this.filter = filter;
    number = new int[graph.size()];
    lowest = new int[graph.size()];
    nextEdge = new int[graph.size()];
  }

  /** The loops of two or more nodes that remain when only the kept edges are followed. */
  static List<Set<Integer>> in(FlowGraph graph, EdgeFilter filter) {
    Loops loops = new Loops(graph, filter);
    for (int node = 0; node < graph.size(); node++) {
      if (loops.number[node] == 0) {
        loops.explore(node);
      }
    }
    return loops.found;
  }

  private void explore(int root) {
    enter(root);
    while (!path.isEmpty()) {
      int node = path.topInt();
      if (nextEdge[node] == graph.successors(node).size()) {
        leave(path.popInt());
        continue;
      }
      int next = graph.successors(node).getInt(nextEdge[node]);
      boolean isKept = filter.keeps(node, next);
      if (isKept && number[next] == 0) {
        // The edge is looked at again on the way back, when the child's value is known.
        enter(next);
        continue;
      }
      if (isKept) {
        lowest[node] = Math.min(lowest[node], lowest[next]);
      }
      nextEdge[node]++;
    }
  }

  private void enter(int node) {
    visited++;
    number[node] = visited;
    lowest[node] = visited;
    path.push(node);
    open.push(node);
  }

  private void leave(int node) {
    if (lowest[node] != number[node]) {
      return;
    }
    Set<Integer> component = new LinkedHashSet<>();
    while (lowest[node] != DONE) {
      int member = open.popInt();
      lowest[member] = DONE;
      component.add(member);
    }
    if (component.size() > 1) {
      found.add(component);
    }
  }
}

package dev.deadheat.binary.locks;

import it.unimi.dsi.fastutil.ints.IntArrayList;
import it.unimi.dsi.fastutil.ints.IntList;
import java.util.List;

/** A depth-first search. It has a stack of its own, because paths can be very long. */
final class DepthFirst {
  interface EdgeFilter {
    boolean keeps(int from, int to);
  }

  private final List<IntList> edges;
  private final EdgeFilter filter;
  private final int[] nextEdge;
  private final int[] preorder;
  private final IntArrayList path = new IntArrayList();
  private int visited;

  DepthFirst(List<IntList> edges, EdgeFilter filter) {
    this.edges = edges;
    this.filter = filter;
    nextEdge = new int[edges.size()];
    preorder = new int[edges.size()];
  }

  /** The nodes that the root reaches and no earlier root did, in postorder. */
  IntList from(int root) {
    IntList postorder = new IntArrayList();
    enterIfNew(root);
    while (!path.isEmpty()) {
      int node = path.topInt();
      if (nextEdge[node] == edges.get(node).size()) {
        postorder.add(path.popInt());
      } else {
        int next = edges.get(node).getInt(nextEdge[node]++);
        if (filter.keeps(node, next)) {
          enterIfNew(next);
        }
      }
    }
    return postorder;
  }

  int preorder(int node) {
    return preorder[node];
  }

  private void enterIfNew(int node) {
    if (preorder[node] == 0) {
      preorder[node] = ++visited;
      path.push(node);
    }
  }
}

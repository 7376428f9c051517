package dev.deadheat.binary.locks;

import com.github.icedland.iced.x86.Instruction;
import com.github.icedland.iced.x86.Mnemonic;
import dev.deadheat.binary.x86.Disassembly;
import it.unimi.dsi.fastutil.ints.IntArrayList;
import it.unimi.dsi.fastutil.ints.IntList;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.IntPredicate;
import org.jspecify.annotations.Nullable;

/** One function's control flow, with a node for each instruction. Node 0 is the entry. */
final class FlowGraph {
  /**
   * A call of a hook counts as the operation that it stands for, and not as a call.
   *
   * @param isTailCall such a node follows a jump to another function; it calls that and returns
   */
  record Node(Instruction instruction, boolean isTailCall, long callee, @Nullable Hook hook) {
    boolean isAtomic() {
      return hook == null ? Code.isAtomic(instruction) : hook.isUpdate();
    }

    boolean isExit() {
      return isTailCall || Code.isReturn(instruction);
    }

    boolean isCall() {
      return hook == null && (isTailCall || Disassembly.isCall(instruction));
    }

    boolean isBranch() {
      return !isTailCall && Code.isConditional(instruction);
    }
  }

  /** Searches stop here, which keeps the work for each atomic or call constant. */
  private static final int WIDEST_SEARCH = 2000;

  private final List<Node> nodes = new ArrayList<>();
  private final List<IntList> successors = new ArrayList<>();
  private final List<IntList> predecessors = new ArrayList<>();

  int add(Node node) {
    nodes.add(node);
    successors.add(new IntArrayList(2));
    predecessors.add(new IntArrayList(1));
    return nodes.size() - 1;
  }

  void connect(int from, int to) {
    successors.get(from).add(to);
    predecessors.get(to).add(from);
  }

  int size() {
    return nodes.size();
  }

  Node node(int index) {
    return nodes.get(index);
  }

  boolean isExit(int node) {
    return node(node).isExit();
  }

  IntList successors(int node) {
    return successors.get(node);
  }

  /** Whether a branch goes along this edge only if the zero flag is set. */
  boolean isTakenOnZero(int from, int to) {
    Instruction branch = node(from).instruction();
    boolean isFallThrough = node(to).instruction().getIP() == branch.getNextIP();
    return branch.getMnemonic() == (isFallThrough ? Mnemonic.JNE : Mnemonic.JE);
  }

  /**
   * The nodes that follow the start, nearest first, with their distances. The search notes the
   * nodes where it stops, but does not pass them. It holds the start only if a cycle leads back.
   */
  Map<Integer, Integer> after(int start, IntPredicate stopsAt) {
    return search(List.of(start), successors, stopsAt);
  }

  /** The same, against the flow. */
  Map<Integer, Integer> before(List<Integer> starts, IntPredicate stopsAt) {
    return search(starts, predecessors, stopsAt);
  }

  /** The nodes that the entry reaches, each before its successors except along back edges. */
  IntList reversePostorder() {
    IntList order = new DepthFirst(successors, (_, _) -> true).from(0);
    Collections.reverse(order);
    return order;
  }

  /**
   * The loops of two or more nodes along the kept edges: strongly connected components, by
   * Kosaraju's algorithm. Unlike natural loops, these may have several entries, as compiled futex
   * locks do.
   */
  List<Set<Integer>> loops(DepthFirst.EdgeFilter filter) {
    DepthFirst forward = new DepthFirst(successors, filter);
    DepthFirst backward = new DepthFirst(predecessors, (to, from) -> filter.keeps(from, to));
    IntArrayList roots = new IntArrayList();
    for (int node = 0; node < size(); node++) {
      roots.addAll(forward.from(node));
    }
    List<Set<Integer>> loops = new ArrayList<>();
    while (!roots.isEmpty()) {
      IntList component = backward.from(roots.popInt());
      if (component.size() > 1) {
        component.sort((a, b) -> forward.preorder(b) - forward.preorder(a));
        loops.add(new LinkedHashSet<>(component));
      }
    }
    return loops.reversed();
  }

  private static Map<Integer, Integer> search(
      List<Integer> starts, List<IntList> edges, IntPredicate stopsAt) {
    Map<Integer, Integer> distances = new LinkedHashMap<>();
    List<Integer> frontier = starts;
    for (int distance = 1; !frontier.isEmpty() && distances.size() < WIDEST_SEARCH; distance++) {
      List<Integer> further = new ArrayList<>();
      for (int node : frontier) {
        for (int next : edges.get(node)) {
          if (distances.putIfAbsent(next, distance) == null && !stopsAt.test(next)) {
            further.add(next);
          }
        }
      }
      frontier = further;
    }
    return distances;
  }
}

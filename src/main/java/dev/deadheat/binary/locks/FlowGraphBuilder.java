package dev.deadheat.binary.locks;

import com.github.icedland.iced.x86.Instruction;
import dev.deadheat.binary.elf.UnwindTable.Entry;
import dev.deadheat.binary.locks.FlowGraph.Node;
import dev.deadheat.binary.x86.Disassembly;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;

/** Builds a function's flow graph. Paths that only exceptions take are left out. */
final class FlowGraphBuilder {
  private final Code code;
  private final FunctionTable table;
  private final FlowGraph graph = new FlowGraph();
  private final Map<Long, Integer> nodeAt = new HashMap<>();
  private final Set<Long> entered = new HashSet<>();

  FlowGraphBuilder(Code code, FunctionTable table) {
    this.code = code;
    this.table = table;
  }

  FlowGraph build(Function function) {
    entered.add(function.entry());
    for (Entry part : function.parts()) {
      entered.addAll(part.landingPads());
      for (Instruction instruction : code.decode(part)) {
        nodeAt.put(instruction.getIP(), graph.add(nodeFor(instruction, false)));
      }
    }
    int count = graph.size();
    for (int node = 0; node < count; node++) {
      connect(node);
    }
    connectSwitches(count);
    return graph;
  }

  private Node nodeFor(Instruction instruction, boolean isTailCall) {
    long callee =
        isTailCall || Disassembly.isCall(instruction) ? code.target(instruction) : Code.NO_TARGET;
    return new Node(instruction, isTailCall, callee, code.hook(callee));
  }

  private void connect(int node) {
    Instruction instruction = graph.node(node).instruction();
    Integer next = nodeAt.get(instruction.getNextIP());
    if (next != null && continuesAfter(node)) {
      graph.connect(node, next);
    }
    if (Code.isJump(instruction) && !isComputedJump(instruction)) {
      Integer target =
          Code.isDirect(instruction) ? nodeAt.get(instruction.getNearBranchTarget()) : null;
      if (target == null) {
        addTailCall(node);
      } else {
        graph.connect(node, target);
        entered.add(instruction.getNearBranchTarget());
      }
    }
  }

  /**
   * Jump tables are not read. Code that nothing else leads to is taken for a case of the nearest
   * computed jump before it, and a computed jump with no cases for a tail call.
   */
  private void connectSwitches(int count) {
    int jump = -1;
    boolean isReached = true;
    for (int node = 0; node < count; node++) {
      Instruction instruction = graph.node(node).instruction();
      isReached |= entered.contains(instruction.getIP());
      if (isReached || !Disassembly.isPadding(instruction)) {
        if (!isReached && jump >= 0) {
          graph.connect(jump, node);
        }
        isReached = continuesAfter(node);
        jump = isComputedJump(instruction) ? node : jump;
      }
    }
    for (int node = 0; node < count; node++) {
      if (isComputedJump(graph.node(node).instruction()) && graph.successors(node).isEmpty()) {
        addTailCall(node);
      }
    }
  }

  private void addTailCall(int jump) {
    Node call = nodeFor(graph.node(jump).instruction(), true);
    if (!table.neverReturns(call.callee())) {
      graph.connect(jump, graph.add(call));
    }
  }

  private boolean continuesAfter(int index) {
    Node node = graph.node(index);
    return Code.fallsThrough(node.instruction()) && !table.neverReturns(node.callee());
  }

  private static boolean isComputedJump(Instruction instruction) {
    return Code.isJump(instruction)
        && !Code.isDirect(instruction)
        && !instruction.isIPRelativeMemoryOperand();
  }
}

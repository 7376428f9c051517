package dev.deadheat.binary.x86;

import com.github.icedland.iced.x86.FlowControl;
import com.github.icedland.iced.x86.Instruction;
import com.github.icedland.iced.x86.Mnemonic;
import com.github.icedland.iced.x86.info.OpAccess;
import dev.deadheat.binary.Modules;
import dev.deadheat.model.plan.Site;
import dev.deadheat.model.run.Step;
import dev.deadheat.model.run.StepKind;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * Tells from machine code whether two accesses may be atomic. On x86 an atomic load, and a store
 * that is not sequentially consistent, compile to the same instructions as plain ones.
 */
public final class AtomicMoves {
  private enum Shape {
    /** A call, or a string instruction. */
    OTHER,
    MOVE,
    /** Either half of a read-modify-write with no lock. */
    UPDATE
  }

  private static final int LONGEST_UPDATE = 16;
  private static final Set<Integer> COPIES =
      Set.of(
          Mnemonic.MOV,
          Mnemonic.MOVZX,
          Mnemonic.MOVSX,
          Mnemonic.MOVSXD,
          Mnemonic.MOVD,
          Mnemonic.MOVQ,
          Mnemonic.MOVSS,
          Mnemonic.MOVSD);

  private final Modules modules;
  private final Map<Site, Shape> shapes = new HashMap<>();

  public AtomicMoves(Modules modules) {
    this.modules = modules;
  }

  /** Whether each is one instruction on the same aligned word. Both are steps of machine code. */
  public boolean areMoves(Step first, Step second) {
    return first.address() == second.address()
        && first.size() == second.size()
        && first.size() <= Long.BYTES
        && first.address() % Math.max(1, first.size()) == 0
        && shapeOf(first) != Shape.OTHER
        && shapeOf(second) != Shape.OTHER;
  }

  /**
   * Whether a write meets an update. An atomic counter with one writer is often updated by a load
   * and a store, but with a second writer that is a fault whatever the type.
   */
  public boolean loseAnUpdate(Step first, Step second) {
    return (shapeOf(first) == Shape.UPDATE && !second.kind().isRead())
        || (shapeOf(second) == Shape.UPDATE && !first.kind().isRead());
  }

  private Shape shapeOf(Step step) {
    return step.kind() == StepKind.READ || step.kind() == StepKind.WRITE
        ? shapes.computeIfAbsent(step.site(), this::shapeAt)
        : Shape.OTHER;
  }

  private Shape shapeAt(Site site) {
    Disassembly code = modules.of(site.module()).map(Disassembly::new).orElse(null);
    if (code == null) {
      return Shape.OTHER;
    }
    List<Instruction> line = new ArrayList<>(code.runUpTo(site.offset()));
    Instruction access = line.getLast();
    if (Disassembly.isCall(access) || access.isStringInstruction()) {
      return Shape.OTHER;
    }
    int own = line.size() - 1;
    int use = memoryAccess(code, access);
    if (Operands.reads(use) && Operands.writes(use)) {
      return Shape.UPDATE;
    }
    for (int count = 0; count < LONGEST_UPDATE; count++) {
      line.add(code.at(line.getLast().getNextIP()));
    }
    for (int load = Math.max(0, own - LONGEST_UPDATE); load <= own; load++) {
      int store = storeOfUpdate(code, line, load);
      if (store == own || (load == own && store >= 0)) {
        return Shape.UPDATE;
      }
    }
    return Shape.MOVE;
  }

  /**
   * Where a value computed from the load goes back to the same operand, or -1. A branch ends the
   * search: the load of a loop that waits for its turn is no part of the store that passes it on.
   */
  private static int storeOfUpdate(Disassembly code, List<Instruction> line, int load) {
    Instruction first = line.get(load);
    if (!Operands.reads(memoryAccess(code, first))) {
      return -1;
    }
    Taint taint = Taint.NONE.after(first, code.info(first), true);
    boolean isComputed = !COPIES.contains(first.getMnemonic());
    for (int index = load + 1; index < line.size() && !taint.isEmpty(); index++) {
      Instruction next = line.get(index);
      if (Disassembly.isCall(next)) {
        taint = taint.afterCall();
        continue;
      }
      if (next.getFlowControl() != FlowControl.NEXT) {
        return -1;
      }
      boolean isTainted = taint.reachesInputOf(next, code.info(next));
      boolean stores = Operands.writes(memoryAccess(code, next));
      if (isTainted && isComputed && stores && haveOneOperand(first, next)) {
        return index;
      }
      isComputed |= isTainted && !COPIES.contains(next.getMnemonic());
      taint = taint.after(next, code.info(next), isTainted);
    }
    return -1;
  }

  private static boolean haveOneOperand(Instruction a, Instruction b) {
    return a.getMemoryBase() == b.getMemoryBase()
        && a.getMemoryIndex() == b.getMemoryIndex()
        && a.getMemoryDisplacement64() == b.getMemoryDisplacement64();
  }

  private static int memoryAccess(Disassembly code, Instruction instruction) {
    int operand = Operands.inMemory(instruction);
    return operand < 0 ? OpAccess.NONE : code.info(instruction).getOpAccess(operand);
  }
}

package dev.deadheat.binary.x86;

import com.github.icedland.iced.x86.FlowControl;
import com.github.icedland.iced.x86.Instruction;
import com.github.icedland.iced.x86.Mnemonic;
import com.github.icedland.iced.x86.info.InstructionInfo;
import dev.deadheat.binary.elf.ElfFile.Symbol;
import java.util.ArrayDeque;
import java.util.HashSet;
import java.util.Optional;
import java.util.Queue;
import java.util.Set;

/** Follows one value along the paths of its function, nearest first, until it decides something. */
final class BranchSearch {
  /** Bounds the work for a site. The answer only ranks a pair, so giving up loses no race. */
  private static final int MOST_STEPS = 2000;

  /** The code after a call to one of these belongs to some other path. */
  private static final Set<String> NEVER_RETURN =
      Set.of(
          "abort",
          "exit",
          "_exit",
          "pthread_exit",
          "__assert_fail",
          "__stack_chk_fail",
          "__cxa_throw",
          "__cxa_rethrow",
          "_Unwind_Resume");

  private final Disassembly code;
  private final Optional<Symbol> function;
  private final Queue<State> pending = new ArrayDeque<>();
  private final Set<State> seen = new HashSet<>();

  BranchSearch(Disassembly code, long site) {
    this.code = code;
    function = code.file().functionAt(site);
  }

  /** Whether what the instruction reads from memory reaches a branch. */
  boolean fromLoad(Instruction load) {
    InstructionInfo info = code.info(load);
    return Operands.loads(info).findAny().isPresent()
        && (decides(load) || from(load.getNextIP(), Taint.NONE.after(load, info, true)));
  }

  boolean from(long address, Taint taint) {
    visit(address, taint);
    for (int step = 0; step < MOST_STEPS && !pending.isEmpty(); step++) {
      State state = pending.remove();
      if (reachesDecision(code.at(state.address()), state.taint())) {
        return true;
      }
    }
    return false;
  }

  private boolean reachesDecision(Instruction instruction, Taint taint) {
    InstructionInfo info = code.info(instruction);
    boolean tainted = taint.reachesInputOf(instruction, info);
    boolean picksFromTable =
        isIndirect(instruction)
            && (taint.holds(instruction.getMemoryBase())
                || taint.holds(instruction.getMemoryIndex()));
    if (picksFromTable
        || (tainted && decides(instruction))
        || (taint.reachesFlagsOf(instruction) && !addsCarry(instruction))) {
      return true;
    }
    if (Disassembly.isCall(instruction)) {
      if (code.callee(instruction).filter(NEVER_RETURN::contains).isEmpty()) {
        visit(instruction.getNextIP(), taint.afterCall());
      }
      return false;
    }
    Taint after = taint.after(instruction, info, tainted);
    if (Disassembly.fallsThrough(instruction)) {
      visit(instruction.getNextIP(), after);
    }
    if (instruction.getFlowControl() == FlowControl.CONDITIONAL_BRANCH
        || instruction.getFlowControl() == FlowControl.UNCONDITIONAL_BRANCH) {
      visit(instruction.getNearBranchTarget(), after);
    }
    return false;
  }

  private void visit(long address, Taint taint) {
    State state = new State(address, taint);
    if (!taint.isEmpty() && isInFunction(address) && seen.add(state)) {
      pending.add(state);
    }
  }

  private boolean isInFunction(long address) {
    if (function.isEmpty()) {
      return true;
    }
    Symbol own = function.get();
    return own.range().contains(address)
        || code.file()
            .functionAt(address)
            .filter(other -> hotName(other).equals(hotName(own)))
            .isPresent();
  }

  /** gcc moves a function's unlikely paths into a symbol of their own. */
  private static String hotName(Symbol symbol) {
    return symbol.name().split("\\.cold", 2)[0];
  }

  private static boolean decides(Instruction instruction) {
    return instruction.getMnemonic() == Mnemonic.CMP
        || instruction.getMnemonic() == Mnemonic.TEST
        || instruction.getFlowControl() == FlowControl.CONDITIONAL_BRANCH
        || isIndirect(instruction);
  }

  private static boolean isIndirect(Instruction instruction) {
    return instruction.getFlowControl() == FlowControl.INDIRECT_BRANCH
        || instruction.getFlowControl() == FlowControl.INDIRECT_CALL;
  }

  private static boolean addsCarry(Instruction instruction) {
    return switch (instruction.getMnemonic()) {
      case Mnemonic.ADC, Mnemonic.SBB, Mnemonic.ADCX, Mnemonic.ADOX, Mnemonic.RCL, Mnemonic.RCR ->
          true;
      default -> false;
    };
  }

  private record State(long address, Taint taint) {}
}

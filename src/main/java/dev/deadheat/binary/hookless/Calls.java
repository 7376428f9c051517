package dev.deadheat.binary.hookless;

import com.github.icedland.iced.x86.FlowControl;
import com.github.icedland.iced.x86.Instruction;
import com.github.icedland.iced.x86.OpKind;
import dev.deadheat.binary.x86.Disassembly;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.regex.Pattern;

/** Where the calls and jumps of one module lead. */
final class Calls {
  /** The hooks at which the probe looks for a mark, whatever their arguments. */
  private static final Pattern LOOKS_FOR_MARK =
      Pattern.compile("__tsan_((unaligned_|volatile_)?(read|write)\\d+|atomic\\d+_.*|func_.*)");

  /** Compiled code comes to a hook much sooner. */
  private static final int LONGEST_WALK = 2000;

  private static final int LONGEST_PROLOGUE = 64;

  /** {@code name} is empty unless it leads to a symbol that the loader binds. */
  record Callee(String name, boolean looksForMark, boolean neverReturns) {
    boolean isHook() {
      return name.startsWith("__tsan_");
    }
  }

  private static final Callee UNKNOWN = new Callee("", false, false);

  private final Disassembly code;
  private final Imports imports;
  private final Map<Long, Callee> byTarget = new HashMap<>();

  Calls(Disassembly code, Imports imports) {
    this.code = code;
    this.imports = imports;
  }

  static boolean isDirect(Instruction branch) {
    return branch.getOp0Kind() == OpKind.NEAR_BRANCH64;
  }

  Callee calleeOf(Instruction branch) {
    if (isDirect(branch)) {
      return byTarget.computeIfAbsent(
          branch.getNearBranchTarget(),
          target ->
              code.importOf(branch)
                  .map(this::named)
                  .orElseGet(() -> new Callee("", beginsWithHook(code, target), false)));
    }
    return branch.isIPRelativeMemoryOperand()
        ? byTarget.computeIfAbsent(
            branch.ipRelativeMemoryAddress(),
            _ -> code.importOf(branch).map(this::named).orElse(UNKNOWN))
        : UNKNOWN;
  }

  /** Whether the function there calls the entry hook before it branches. */
  static boolean beginsWithHook(Disassembly code, long address) {
    Instruction instruction = code.at(address);
    for (int i = 0; i < LONGEST_PROLOGUE && instruction.getFlowControl() == FlowControl.NEXT; i++) {
      instruction = code.at(instruction.getNextIP());
    }
    return Disassembly.isCall(instruction)
        && code.importOf(instruction).filter("__tsan_func_entry"::equals).isPresent();
  }

  private Callee named(String name) {
    return new Callee(
        name,
        LOOKS_FOR_MARK.matcher(name).matches() || imports.beginsWithHook(name),
        Imports.neverReturns(name));
  }

  /**
   * Visits each instruction that can follow from the address, up to those at which the visitor says
   * false. Returns false if it lost its way, as at a jump through a table.
   */
  boolean walk(long from, Predicate<Instruction> visitor) {
    Deque<Long> waiting = new ArrayDeque<>(List.of(from));
    Set<Long> seen = new HashSet<>();
    boolean isWhole = true;
    while (!waiting.isEmpty() && seen.size() < LONGEST_WALK) {
      long address = waiting.remove();
      Instruction instruction = seen.add(address) ? code.at(address) : null;
      if (instruction == null || !visitor.test(instruction)) {
        continue;
      }
      if (Disassembly.isCall(instruction)) {
        if (calleeOf(instruction).neverReturns()) {
          continue;
        }
      } else if (isDirect(instruction)) {
        waiting.add(instruction.getNearBranchTarget());
      } else if (instruction.getFlowControl() == FlowControl.INDIRECT_BRANCH) {
        isWhole = false;
      }
      if (Disassembly.fallsThrough(instruction)) {
        waiting.add(instruction.getNextIP());
      }
    }
    return isWhole && waiting.isEmpty();
  }
}

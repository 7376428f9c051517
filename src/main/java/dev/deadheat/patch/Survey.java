package dev.deadheat.patch;

import com.github.icedland.iced.x86.FlowControl;
import com.github.icedland.iced.x86.Instruction;
import com.github.icedland.iced.x86.Mnemonic;
import com.github.icedland.iced.x86.OpKind;
import com.github.icedland.iced.x86.Register;
import dev.deadheat.binary.elf.ElfFile;
import dev.deadheat.binary.elf.UnwindTable;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;

/** Decides which functions can be copied, and where old code can still be entered. */
final class Survey {
  private static final List<String> STUB_SECTIONS =
      List.of(".plt", ".plt.got", ".plt.sec", ".iplt");

  private final Text text;
  private final List<Body> bodies = new ArrayList<>();
  private final BitSet instructions = new BitSet();
  private final BitSet branchTargets = new BitSet();
  private final BitSet readAsData = new BitSet();
  private final BitSet entries = new BitSet();
  private final BitSet landingPads = new BitSet();
  private boolean usesWideVectors;

  Survey(ElfFile file, Text text) {
    this.text = text;
    List<ElfFile.Range> stubs =
        STUB_SECTIONS.stream().flatMap(name -> file.section(name).stream()).toList();
    for (UnwindTable.Entry entry : file.unwindEntries()) {
      int start = text.offsetOf(entry.start());
      int last = text.offsetOf(entry.end() - 1);
      if (start < 0
          || last < start
          || stubs.stream().anyMatch(stub -> stub.contains(entry.start()))) {
        continue;
      }
      if (!bodies.isEmpty() && start < bodies.getLast().end) {
        bodies.getLast().isLeftAlone = true;
        continue;
      }
      bodies.add(new Body(start, last + 1));
      entry.landingPads().forEach(pad -> mark(landingPads, pad));
    }
    for (Body body : bodies) {
      entries.set(body.start);
      text.forEach(body.start, body.end, instruction -> look(body, instruction));
    }
    entries.or(landingPads);
    // A function stays if something leads into the middle of an instruction, or reads its bytes.
    branchTargets.or(entries);
    branchTargets.andNot(instructions);
    branchTargets.or(readAsData);
    for (Body body : bodies) {
      body.isLeftAlone |= !branchTargets.get(body.start, body.end).isEmpty();
      if (body.isLeftAlone) {
        instructions.clear(body.start, body.end);
        text.forEach(body.start, body.end, instruction -> markBranch(entries, instruction));
        mark(entries, text.start() + body.end);
      }
    }
    entries.and(instructions);
  }

  private void look(Body body, Instruction instruction) {
    if (instruction.isInvalid()
        || instruction.getNextIP() > text.start() + body.end
        || !canBeMoved(instruction)) {
      body.isLeftAlone = true;
    }
    if (body.isLeftAlone) {
      return;
    }
    mark(instructions, instruction.getIP());
    markBranch(branchTargets, instruction);
    body.noteUseOfStack(instruction);
    int flow = instruction.getFlowControl();
    body.runsOn = flow == FlowControl.NEXT || flow == FlowControl.CONDITIONAL_BRANCH;
    if (instruction.getMnemonic() == Mnemonic.CALL
        && instruction.getNextIP() < text.start() + body.end) {
      mark(entries, instruction.getNextIP());
    }
    if (instruction.isIPRelativeMemoryOperand()) {
      mark(
          instruction.getMnemonic() == Mnemonic.LEA ? entries : readAsData,
          instruction.ipRelativeMemoryAddress());
    }
    for (int operand = 0; operand < instruction.getOpCount() && !usesWideVectors; operand++) {
      // An operand of another kind has no register.
      int register = instruction.getOpRegister(operand);
      usesWideVectors = register >= Register.XMM16 && register <= Register.K7;
    }
  }

  private static boolean canBeMoved(Instruction instruction) {
    return switch (instruction.getFlowControl()) {
      case FlowControl.XBEGIN_XABORT_XEND -> instruction.getMnemonic() != Mnemonic.XBEGIN;
      case FlowControl.INDIRECT_BRANCH, FlowControl.INDIRECT_CALL ->
          (instruction.isJmpNearIndirect() || instruction.isCallNearIndirect())
              && Assembler.canEncode(instruction);
      // The probe's code counts on the direction flag being clear.
      default ->
          instruction.getMemoryBase() != Register.EIP && instruction.getMnemonic() != Mnemonic.STD;
    };
  }

  private void markBranch(BitSet set, Instruction instruction) {
    if (instruction.getOp0Kind() == OpKind.NEAR_BRANCH64) {
      mark(set, instruction.getNearBranchTarget());
    }
  }

  private void mark(BitSet set, long address) {
    int offset = text.offsetOf(address);
    if (offset >= 0) {
      set.set(offset);
    }
  }

  List<Body> bodies() {
    return bodies;
  }

  /** The starts of the instructions that are copied. */
  BitSet instructions() {
    return instructions;
  }

  /** Function starts, return sites, landing pads, labels, and targets of code that stays. */
  BitSet entries() {
    return entries;
  }

  boolean isLandingPad(int offset) {
    return landingPads.get(offset);
  }

  boolean usesWideVectors() {
    return usesWideVectors;
  }
}

package dev.deadheat.binary.x86;

import com.github.icedland.iced.x86.FlowControl;
import com.github.icedland.iced.x86.Instruction;
import com.github.icedland.iced.x86.Mnemonic;
import com.github.icedland.iced.x86.dec.Decoder;
import com.github.icedland.iced.x86.info.InstructionInfo;
import com.github.icedland.iced.x86.info.InstructionInfoFactory;
import dev.deadheat.binary.elf.ElfFile;
import dev.deadheat.binary.elf.ElfFile.Symbol;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** The instructions of one file. Bytes that are not code decode as an invalid instruction. */
final class Disassembly {
  static final int LONGEST_INSTRUCTION = 15;

  /** Far more than x86 decoding needs to fall into step after a start at a wrong byte. */
  private static final int LOOK_BACK = 256;

  private final ElfFile file;
  private final InstructionInfoFactory infos = new InstructionInfoFactory();

  Disassembly(ElfFile file) {
    this.file = file;
  }

  ElfFile file() {
    return file;
  }

  Instruction at(long address) {
    return new Decoder(64, file.code(address, LONGEST_INSTRUCTION), address).decode();
  }

  /** Valid until the next call: iced reuses the object. */
  InstructionInfo info(Instruction instruction) {
    return infos.getInfo(instruction);
  }

  /** The instructions that fall through to the address, ending with the one that covers it. */
  List<Instruction> runUpTo(long address) {
    long start =
        Math.max(
            address - LOOK_BACK,
            file.functionAt(address).map(Symbol::address).orElse(Long.MIN_VALUE));
    while (start < address && file.code(start, 1).length == 0) {
      start++;
    }
    List<Instruction> run = new ArrayList<>();
    long offset = 0;
    while (true) {
      Instruction instruction = at(start + offset);
      run.add(instruction);
      offset += Math.max(1, instruction.getLength());
      if (offset > Math.clamp(address - start, 0, LOOK_BACK)) {
        return run;
      }
      if (!fallsThrough(instruction)) {
        run.clear();
      }
    }
  }

  /** The name of the function that a call reaches directly, through the PLT or through the GOT. */
  Optional<String> callee(Instruction call) {
    if (call.isIPRelativeMemoryOperand()) {
      return file.importAt(call.ipRelativeMemoryAddress());
    }
    if (call.getFlowControl() != FlowControl.CALL
        && call.getFlowControl() != FlowControl.UNCONDITIONAL_BRANCH) {
      return Optional.empty();
    }
    long target = call.getNearBranchTarget();
    Instruction stub = at(target);
    if (stub.getMnemonic() == Mnemonic.ENDBR64) {
      stub = at(stub.getNextIP());
    }
    return stub.getFlowControl() == FlowControl.INDIRECT_BRANCH && stub.isIPRelativeMemoryOperand()
        ? file.importAt(stub.ipRelativeMemoryAddress())
        : file.functionAt(target).map(Symbol::name);
  }

  static boolean isCall(Instruction instruction) {
    return instruction.getMnemonic() == Mnemonic.CALL;
  }

  static boolean fallsThrough(Instruction instruction) {
    return switch (instruction.getFlowControl()) {
      case FlowControl.NEXT,
          FlowControl.CONDITIONAL_BRANCH,
          FlowControl.CALL,
          FlowControl.INDIRECT_CALL,
          FlowControl.XBEGIN_XABORT_XEND ->
          true;
      default -> false;
    };
  }
}

package dev.deadheat.binary.x86;

import com.github.icedland.iced.x86.FlowControl;
import com.github.icedland.iced.x86.Instruction;
import com.github.icedland.iced.x86.Mnemonic;
import com.github.icedland.iced.x86.OpKind;
import com.github.icedland.iced.x86.dec.Decoder;
import com.github.icedland.iced.x86.info.InstructionInfo;
import com.github.icedland.iced.x86.info.InstructionInfoFactory;
import dev.deadheat.binary.elf.ElfFile;
import dev.deadheat.binary.elf.ElfFile.Symbol;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** The instructions of one file. Bytes that are not code decode as an invalid instruction. */
public final class Disassembly {
  private static final int LONGEST_INSTRUCTION = 15;

  /** Far more than x86 decoding needs to fall into step after a start at a wrong byte. */
  private static final int LOOK_BACK = 256;

  private final ElfFile file;
  private final InstructionInfoFactory infos = new InstructionInfoFactory();

  public Disassembly(ElfFile file) {
    this.file = file;
  }

  ElfFile file() {
    return file;
  }

  public Instruction at(long address) {
    return new Decoder(64, file.code(address, LONGEST_INSTRUCTION), address).decode();
  }

  /** The instructions that begin in the stretch. */
  public List<Instruction> between(long start, long end) {
    return decode(file.code(start, end - start + LONGEST_INSTRUCTION), start)
        .takeWhile(instruction -> instruction.getIP() - start < end - start)
        .toList();
  }

  /** Decodes as the stream is read. An instruction that the bytes cut short is invalid. */
  public static Stream<Instruction> decode(byte[] bytes, long start) {
    Decoder decoder = new Decoder(64, bytes, start);
    return Stream.iterate(
        decoder.decode(), next -> next.getIP() - start < bytes.length, _ -> decoder.decode());
  }

  /** Valid until the next call: iced reuses the object. */
  public InstructionInfo info(Instruction instruction) {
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
    if (!call.isIPRelativeMemoryOperand()
        && call.getFlowControl() != FlowControl.CALL
        && call.getFlowControl() != FlowControl.UNCONDITIONAL_BRANCH) {
      return Optional.empty();
    }
    Optional<Long> slot = slotOf(call);
    return slot.isPresent()
        ? file.importAt(slot.get())
        : file.functionAt(call.getNearBranchTarget()).map(Symbol::name);
  }

  /** Empty unless the branch leads to a symbol that the loader binds. */
  public Optional<String> importOf(Instruction branch) {
    return slotOf(branch).flatMap(file::importAt);
  }

  private Optional<Long> slotOf(Instruction branch) {
    if (branch.isIPRelativeMemoryOperand()) {
      return Optional.of(branch.ipRelativeMemoryAddress());
    }
    return branch.getOp0Kind() == OpKind.NEAR_BRANCH64
        ? slotOfStub(branch.getNearBranchTarget())
        : Optional.empty();
  }

  /** The slot that the code at the address jumps through, if it is a stub like those of the PLT. */
  public Optional<Long> slotOfStub(long address) {
    Instruction first = at(address);
    Instruction stub = first.getMnemonic() == Mnemonic.ENDBR64 ? at(first.getNextIP()) : first;
    return stub.getFlowControl() == FlowControl.INDIRECT_BRANCH && stub.isIPRelativeMemoryOperand()
        ? Optional.of(stub.ipRelativeMemoryAddress())
        : Optional.empty();
  }

  public static boolean isCall(Instruction instruction) {
    return instruction.getMnemonic() == Mnemonic.CALL;
  }

  public static boolean isPadding(Instruction instruction) {
    return instruction.getMnemonic() == Mnemonic.NOP || instruction.getMnemonic() == Mnemonic.INT3;
  }

  public static boolean fallsThrough(Instruction instruction) {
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

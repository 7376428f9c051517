package dev.deadheat.patch;

import com.github.icedland.iced.x86.Instruction;
import com.github.icedland.iced.x86.MemorySize;
import com.github.icedland.iced.x86.Mnemonic;
import com.github.icedland.iced.x86.OpKind;
import com.github.icedland.iced.x86.Register;
import com.github.icedland.iced.x86.info.InstructionInfoFactory;
import com.github.icedland.iced.x86.info.InstructionInfoOptions;
import com.github.icedland.iced.x86.info.OpAccess;
import dev.deadheat.binary.elf.ElfFile;
import dev.deadheat.binary.x86.Operands;
import dev.deadheat.model.probe.Probe;
import java.util.List;
import java.util.stream.Stream;

/**
 * Writes the call of the hook that an instruction needs. probe/hooks/binary/stubs.S takes it from
 * there.
 */
final class HookWriter {
  private static final int LARGEST_ACCESS = 64;
  private static final int OPERANDS_ONLY =
      InstructionInfoOptions.NO_REGISTER_USAGE | InstructionInfoOptions.NO_MEMORY_USAGE;
  private static final List<String> LOADER_SECTIONS = List.of(".got", ".got.plt", ".data.rel.ro");

  private final Assembler out;
  private final InstructionInfoFactory infos = new InstructionInfoFactory();
  private final List<ElfFile.Range> constants;

  HookWriter(Assembler out, ElfFile file) {
    this.out = out;
    constants =
        Stream.concat(
                LOADER_SECTIONS.stream().flatMap(name -> file.section(name).stream()),
                file.segments().stream()
                    .filter(segment -> !segment.isWritable())
                    .map(ElfFile.Segment::inMemory))
            .toList();
  }

  void atEntry() {
    out.beginHook();
    out.loadStackAddress(Assembler.RDI, Assembler.HOOK_PUSHED);
    out.callHook(Probe.HOOK_ENTRY);
  }

  void before(Instruction instruction, Body body) {
    switch (instruction.getMnemonic()) {
      case Mnemonic.PAUSE -> special(instruction, Probe.SPECIAL_PAUSE, 0);
      case Mnemonic.LEA, Mnemonic.NOP -> {}
      default -> {
        if (instruction.isStringInstruction()) {
          beforeString(instruction);
        }
        int operand = Operands.inMemory(instruction);
        if (operand >= 0 && mayBeShared(instruction, body)) {
          beforeAccess(instruction, infos.getInfo(instruction, OPERANDS_ONLY).getOpAccess(operand));
        }
      }
    }
  }

  private void beforeString(Instruction instruction) {
    boolean writes = instruction.getOp0Kind() == OpKind.MEMORY_ESRDI;
    boolean copies = instruction.getOp1Kind() == OpKind.MEMORY_SEG_RSI;
    boolean compares = instruction.getRflagsWritten() != 0;
    if (instruction.getRepPrefix() && writes && !compares) {
      special(
          instruction,
          copies ? Probe.SPECIAL_COPY : Probe.SPECIAL_FILL,
          MemorySize.getSize(instruction.getMemorySize()));
    }
  }

  /** Thread-local memory, masked accesses and gathers get no hook. */
  private boolean mayBeShared(Instruction instruction, Body body) {
    int base = instruction.getMemoryBase();
    long displacement = instruction.getMemoryDisplacement64();
    if (!Assembler.canEncode(instruction)
        || isMasked(instruction)
        || body.isPrivate(base, displacement)) {
      return false;
    }
    if (base == Register.RSP
        && (instruction.getMnemonic() == Mnemonic.POP || isFenceOrProbe(instruction))) {
      return false;
    }
    if (base == Register.RIP || base == Register.NONE) {
      for (ElfFile.Range range : constants) {
        if (range.contains(displacement) && (base == Register.RIP || displacement > 0xFFFF)) {
          return false;
        }
      }
    }
    return true;
  }

  /** {@code or [rsp], 0} changes nothing: with a lock it is a fence, without it touches a page. */
  private static boolean isFenceOrProbe(Instruction instruction) {
    return instruction.getMnemonic() == Mnemonic.OR
        && instruction.getOp0Kind() == OpKind.MEMORY
        && instruction.getOp1Kind() != OpKind.REGISTER
        && instruction.getImmediate(1) == 0;
  }

  private static boolean isMasked(Instruction instruction) {
    return switch (instruction.getMnemonic()) {
      case Mnemonic.VMASKMOVPS, Mnemonic.VMASKMOVPD, Mnemonic.VPMASKMOVD, Mnemonic.VPMASKMOVQ ->
          true;
      default -> instruction.hasOpMask();
    };
  }

  private void beforeAccess(Instruction instruction, int access) {
    int size = MemorySize.getSize(instruction.getMemorySize());
    int kind =
        switch (access) {
          case OpAccess.READ, OpAccess.COND_READ -> Probe.HOOK_READ;
          case OpAccess.WRITE, OpAccess.COND_WRITE -> Probe.HOOK_WRITE;
          case OpAccess.READ_WRITE, OpAccess.READ_COND_WRITE -> Probe.HOOK_UPDATE;
          default -> -1;
        };
    if (kind < 0 || size == 0) {
      return;
    }
    out.beginHook();
    out.loadAddressOf(Assembler.RDI, instruction, Assembler.HOOK_PUSHED);
    loadSite(instruction);
    if (instruction.getLockPrefix() || instruction.getMnemonic() == Mnemonic.XCHG) {
      callSpecial(atomicKind(instruction), size);
    } else {
      out.callHook(hookFor(kind, size));
    }
  }

  private static int atomicKind(Instruction instruction) {
    return switch (instruction.getMnemonic()) {
      case Mnemonic.CMPXCHG, Mnemonic.CMPXCHG16B -> Probe.SPECIAL_COMPARE_EXCHANGE;
      case Mnemonic.XCHG, Mnemonic.BTS, Mnemonic.BTR, Mnemonic.CMPXCHG8B -> Probe.SPECIAL_EXCHANGE;
      default -> Probe.SPECIAL_LOCKED;
    };
  }

  private void special(Instruction instruction, int kind, int size) {
    out.beginHook();
    loadSite(instruction);
    callSpecial(kind, size);
  }

  private void callSpecial(int kind, int size) {
    out.callHook(Probe.HOOK_SPECIAL);
    out.bytes(kind, size);
  }

  /** The probe takes sites as return addresses, and so looks one byte back. */
  private void loadSite(Instruction instruction) {
    out.loadModuleAddress(Assembler.RSI, instruction.getIP() + 1);
  }

  /**
   * An odd size is rounded down, so that no byte is claimed that the instruction does not touch.
   */
  private static int hookFor(int kind, int size) {
    return kind
        + Integer.numberOfTrailingZeros(Integer.highestOneBit(Math.min(size, LARGEST_ACCESS)));
  }
}

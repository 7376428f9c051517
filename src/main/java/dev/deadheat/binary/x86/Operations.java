package dev.deadheat.binary.x86;

import com.github.icedland.iced.x86.FlowControl;
import com.github.icedland.iced.x86.Instruction;
import com.github.icedland.iced.x86.Mnemonic;
import com.github.icedland.iced.x86.Register;
import com.github.icedland.iced.x86.info.UsedMemory;
import dev.deadheat.binary.elf.CallFrames;
import dev.deadheat.binary.elf.ElfFile;
import dev.deadheat.binary.elf.ElfFile.Range;
import dev.deadheat.binary.kernel.KernelFiles;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** Reads a file's code as the steps that a thread takes in it. */
public final class Operations {
  private static final int MOST_BETWEEN_HOOK_AND_ACCESS = 32;
  private static final int MOST_BETWEEN_CHECK_AND_ACCESS = 16;

  private final ElfFile file;
  private final Disassembly code;
  private final boolean isKernel;

  public Operations(ElfFile file) {
    this.file = file;
    code = new Disassembly(file);
    isKernel = KernelFiles.isKernelCode(file);
  }

  /** The function that covers the address, or as much of it as can be told. */
  public Optional<Range> functionAt(long address) {
    return new CallFrames(file)
        .functionAt(address)
        .or(() -> file.functionAt(address).map(ElfFile.Symbol::range));
  }

  /** Empty if the offset lies in no instruction. */
  public Optional<Operation> at(long offset) {
    Instruction instruction =
        functionAt(offset)
            .map(function -> code.between(function.address(), offset + 1))
            .filter(run -> !run.isEmpty())
            .orElseGet(() -> code.runUpTo(offset))
            .getLast();
    if (instruction.isInvalid()) {
      return Optional.empty();
    }
    if (isBranch(instruction) && (isKernel || offset != instruction.getIP())) {
      return Optional.of(call(instruction));
    }
    Operation read = access(Operation.Kind.READ, instruction);
    boolean isRead = offset == instruction.getIP() && read.hasReadStep();
    return Optional.of(isRead ? read : access(Operation.Kind.WRITE, instruction));
  }

  /** Every call, and every access that could be to shared memory, in order of address. */
  public List<Operation> in(Range function) {
    List<Operation> found = new ArrayList<>();
    for (Instruction instruction :
        code.between(function.address(), function.address() + function.size())) {
      if (isBranch(instruction)) {
        Operation call = call(instruction);
        if (!call.isTailCall() || leaves(call, function)) {
          found.add(call);
        }
      } else if (mayShare(instruction)) {
        Operation read = access(Operation.Kind.READ, instruction);
        if (read.hasReadStep()) {
          found.add(read);
        }
        if (read.writes()) {
          found.add(access(Operation.Kind.WRITE, instruction));
        }
      }
    }
    return found;
  }

  /** The jumps to other modules with which a called function of this file can end. */
  public List<Operation> tailCallsBehind(Operation call) {
    Instruction instruction = call.instruction();
    if (instruction.getFlowControl() != FlowControl.CALL || isImport(call)) {
      return List.of();
    }
    return functionAt(instruction.getNearBranchTarget()).stream()
        .flatMap(function -> in(function).stream())
        .filter(operation -> operation.isTailCall() && isImport(operation))
        .toList();
  }

  private boolean isImport(Operation call) {
    return !call.callee().isEmpty() && file.importedSymbols().contains(call.callee());
  }

  /** Where the access that a hook announces has happened: at the next call or branch. */
  public long endOfAccessAfter(Operation hook) {
    Instruction next = code.at(hook.instruction().getNextIP());
    for (int count = 0;
        count < MOST_BETWEEN_HOOK_AND_ACCESS && next.getFlowControl() == FlowControl.NEXT;
        count++) {
      next = code.at(next.getNextIP());
    }
    return next.getIP();
  }

  /** AddressSanitizer's look at its shadow memory, if one comes shortly before the access. */
  public Optional<Operation> checkBefore(Operation access) {
    return code.runUpTo(access.instruction().getIP()).reversed().stream()
        .limit(MOST_BETWEEN_CHECK_AND_ACCESS)
        .takeWhile(instruction -> !Disassembly.isCall(instruction))
        .map(instruction -> access(Operation.Kind.READ, instruction))
        .filter(operation -> operation.memory().stream().anyMatch(Operations::isShadow))
        .findFirst();
  }

  /** The name of the global that an access, a hook or a call's first argument plainly is in. */
  public Optional<String> globalOf(Operation operation) {
    SampleMachine machine = new SampleMachine(code);
    List<Instruction> run = code.runUpTo(operation.instruction().getIP());
    run.subList(0, run.size() - 1).forEach(machine::execute);
    Stream<Long> addresses =
        operation.kind() == Operation.Kind.CALL
            ? Stream.of(machine.register(Register.RDI))
            : operation.memory().stream().map(machine::address);
    return addresses
        .filter(file::isWritable)
        .flatMap(address -> file.dataAt(address).stream())
        .map(ElfFile.Symbol::name)
        .findFirst();
  }

  private static boolean isBranch(Instruction instruction) {
    return Disassembly.isCall(instruction) || instruction.getMnemonic() == Mnemonic.JMP;
  }

  private Operation call(Instruction instruction) {
    return new Operation(
        Operation.Kind.CALL, instruction, code.callee(instruction).orElse(""), isKernel);
  }

  private Operation access(Operation.Kind kind, Instruction instruction) {
    return new Operation(kind, instruction, "", isKernel);
  }

  private static boolean leaves(Operation jump, Range function) {
    return !jump.callee().isEmpty() && !function.contains(jump.instruction().getNearBranchTarget());
  }

  private boolean mayShare(Instruction instruction) {
    if (instruction.isIPRelativeMemoryOperand()) {
      long address = instruction.ipRelativeMemoryAddress();
      return file.isWritable(address)
          && file.section(".got").filter(got -> got.contains(address)).isEmpty();
    }
    return Operands.memory(code.info(instruction))
        .anyMatch(
            used ->
                !Operands.isInFrame(used) && used.getSegment() != Register.FS && !isShadow(used));
  }

  private static boolean isShadow(UsedMemory operand) {
    return operand.getDisplacement() >> 12 == 0x7fff8;
  }
}

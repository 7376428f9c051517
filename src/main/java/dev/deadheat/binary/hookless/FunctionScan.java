package dev.deadheat.binary.hookless;

import com.github.icedland.iced.x86.FlowControl;
import com.github.icedland.iced.x86.Instruction;
import com.github.icedland.iced.x86.Mnemonic;
import com.github.icedland.iced.x86.Register;
import com.github.icedland.iced.x86.info.UsedMemory;
import dev.deadheat.binary.elf.ElfFile;
import dev.deadheat.binary.x86.Disassembly;
import dev.deadheat.binary.x86.Operands;
import dev.deadheat.model.probe.Probe;
import it.unimi.dsi.fastutil.longs.LongArrayList;
import it.unimi.dsi.fastutil.longs.LongList;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.IntPredicate;
import java.util.regex.Pattern;

/** What one function does that may order threads, and that no hook announces. */
final class FunctionScan {
  private static final Set<Integer> BARRIERS =
      Set.of(Mnemonic.MFENCE, Mnemonic.SFENCE, Mnemonic.SYSCALL, Mnemonic.XBEGIN);

  private static final Pattern CHECKED_CALL = Pattern.compile("__(mem|str).*_chk");
  private static final Pattern ANNOUNCES_ONE_STORE = Pattern.compile("__tsan_.*write[1248]");

  /** An instruction with such an effect, by the address that follows it. */
  record Effect(long next, int mark, boolean isCall) {}

  /** A call or a jump into another function of the module. */
  record Link(long next, long target, boolean isCall) {}

  final ElfFile.Range range;
  final List<Effect> effects = new ArrayList<>();
  final List<Link> links = new ArrayList<>();
  final LongList returnAddresses = new LongArrayList();
  boolean hasHooks;
  boolean hasExitHook;

  /** With gcc, the wrapper keeps such a call by a built-in function that is an {@code lfence}. */
  private boolean hasCheckedCall;

  private final FramePointers frame = new FramePointers();
  private final ElfFile file;
  private final Disassembly code;
  private final Calls calls;

  FunctionScan(ElfFile file, Disassembly code, Calls calls, Imports imports, ElfFile.Range range) {
    this.file = file;
    this.code = code;
    this.calls = calls;
    this.range = range;
    List<Instruction> body = code.between(range.address(), range.address() + range.size());
    Set<Long> announced = new HashSet<>();
    body.stream().filter(Disassembly::isCall).forEach(call -> noteCall(call, announced));
    for (Instruction instruction : body) {
      int mark =
          leaves(instruction)
              ? markOfBranch(instruction, imports)
              : synchronises(instruction, announced) ? Probe.MARK_BARRIER : 0;
      if (mark != 0) {
        effects.add(new Effect(instruction.getNextIP(), mark, Disassembly.isCall(instruction)));
      }
      frame.pass(instruction);
    }
  }

  private void noteCall(Instruction call, Set<Long> announced) {
    Calls.Callee callee = calls.calleeOf(call);
    returnAddresses.add(call.getNextIP());
    hasHooks |= callee.isHook();
    hasCheckedCall |= CHECKED_CALL.matcher(callee.name()).matches();
    hasExitHook |= callee.name().equals("__tsan_func_exit");
    if (!callee.isHook() || !(callee.name().contains("write") || callee.name().contains("vptr"))) {
      return;
    }
    boolean isOne = ANNOUNCES_ONE_STORE.matcher(callee.name()).matches();
    calls.walk(
        call.getNextIP(),
        next -> {
          if (Disassembly.isCall(next)) {
            // For a copy, the read's hook lies between the write's and the store.
            return calls.calleeOf(next).isHook() && calls.calleeOf(next).name().contains("read");
          }
          boolean stores = touchesSharedMemory(next, Operands::writes);
          if (stores) {
            announced.add(next.getIP());
          }
          return !(stores && isOne);
        });
  }

  /** With hooks, a function makes no tail call: its indirect jumps go through tables. */
  private boolean leaves(Instruction instruction) {
    return Disassembly.isCall(instruction)
        || (Calls.isDirect(instruction) && !range.contains(instruction.getNearBranchTarget()))
        || (!hasHooks && instruction.getFlowControl() == FlowControl.INDIRECT_BRANCH);
  }

  private int markOfBranch(Instruction branch, Imports imports) {
    String name = calls.calleeOf(branch).name();
    if (!name.isEmpty()) {
      return imports.markOf(name);
    }
    if (!Calls.isDirect(branch)) {
      return Probe.MARK_UNKNOWN_CALL;
    }
    links.add(
        new Link(branch.getNextIP(), branch.getNearBranchTarget(), Disassembly.isCall(branch)));
    return 0;
  }

  /**
   * On x86 a plain move may release or acquire. Compilers leave out the hooks of many harmless
   * loads, so beside hooks only a store counts.
   */
  private boolean synchronises(Instruction instruction, Set<Long> announced) {
    return instruction.getLockPrefix()
        || BARRIERS.contains(instruction.getMnemonic())
        || (instruction.getMnemonic() == Mnemonic.LFENCE && !hasCheckedCall)
        || (instruction.getMnemonic() == Mnemonic.XCHG && Operands.inMemory(instruction) >= 0)
        || (!hasHooks && touchesSharedMemory(instruction, Operands::reads))
        || (touchesSharedMemory(instruction, Operands::writes)
            && !announced.contains(instruction.getIP()));
  }

  private boolean touchesSharedMemory(Instruction instruction, IntPredicate how) {
    return Operands.inMemory(instruction) >= 0
        && Operands.memory(code.info(instruction))
            .anyMatch(
                operand -> how.test(operand.getAccess()) && mayBeShared(instruction, operand));
  }

  private boolean mayBeShared(Instruction instruction, UsedMemory operand) {
    if (frame.isInFrame(operand) || operand.getSegment() == Register.FS) {
      return false;
    }
    long address = instruction.ipRelativeMemoryAddress();
    return !instruction.isIPRelativeMemoryOperand()
        || (file.isWritable(address) && file.importAt(address).isEmpty());
  }
}

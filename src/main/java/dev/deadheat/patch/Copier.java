package dev.deadheat.patch;

import com.github.icedland.iced.x86.Instruction;
import com.github.icedland.iced.x86.Mnemonic;
import com.github.icedland.iced.x86.OpKind;
import dev.deadheat.binary.elf.ElfFile;
import dev.deadheat.model.probe.Probe;
import it.unimi.dsi.fastutil.ints.IntArrayList;
import it.unimi.dsi.fastutil.ints.IntList;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Copies functions, with hooks. A call pushes its old return address, so the module's own unwind
 * tables still serve exceptions and cancellation.
 */
final class Copier {
  private static final int JUMP = 4;
  private static final int PUSH = 6;

  private final Text text;
  private final Survey survey;
  private final Assembler out = new Assembler();
  private final @Nullable HookWriter hooks;
  private final @Nullable FeedbackWriter feedback;
  private final AddressMap map;
  private final Map<Integer, Integer> entryHooks = new HashMap<>();

  /** For each direct branch: its displacement's offset, its target, and whether it is a call. */
  private final IntList branches = new IntArrayList();

  Copier(ElfFile file, Text text, Survey survey, PatchImage.Hooks wanted) {
    this.text = text;
    this.survey = survey;
    hooks = wanted == PatchImage.Hooks.FEEDBACK ? null : new HookWriter(out, file);
    feedback = wanted == PatchImage.Hooks.ACCESSES ? null : new FeedbackWriter(out, text);
    map = new AddressMap(survey.instructions(), text.bytes().length);
    survey.bodies().stream().filter(body -> !body.isLeftAlone).forEach(this::copy);
    for (int i = 0; i < branches.size(); i += 3) {
      int field = branches.getInt(i);
      long address = text.start() + branches.getInt(i + 1);
      int old = text.offsetOf(address);
      int target = branches.getInt(i + 2) == 1 ? entryOf(old) : map.copyOf(old);
      if (target < 0) {
        out.aimAtModule(field, field + Integer.BYTES, address);
      } else {
        out.aimInCopy(field, target);
      }
    }
  }

  Assembler code() {
    return out;
  }

  AddressMap map() {
    return map;
  }

  int counterCount() {
    return feedback == null ? 0 : feedback.counterCount();
  }

  /** Where a call of old code goes on in the copy; -1 if that code stays. */
  int entryOf(int offset) {
    return entryHooks.getOrDefault(offset, map.copyOf(offset));
  }

  private void copy(Body body) {
    out.reserve();
    if (feedback != null) {
      feedback.begin(body);
    }
    if (hooks != null && !survey.isLandingPad(body.start)) {
      entryHooks.put(body.start, out.position());
      hooks.atEntry();
    }
    text.forEach(
        body.start,
        body.end,
        instruction -> {
          out.reserve();
          map.add(out.position());
          if (hooks != null) {
            hooks.before(instruction, body);
          }
          if (feedback == null) {
            copy(instruction);
          } else {
            feedback.before(instruction);
            copy(instruction);
            feedback.after(instruction);
          }
        });
    // Hand-written code may run on into whatever follows it.
    jump(text.start() + body.end, false);
  }

  private void copy(Instruction instruction) {
    boolean isDirect = instruction.getOp0Kind() == OpKind.NEAR_BRANCH64;
    if (instruction.getMnemonic() == Mnemonic.CALL) {
      pushReturnAddress(instruction.getNextIP());
      if (isDirect) {
        jump(instruction.getNearBranchTarget(), true);
      } else {
        out.withOperand(JUMP, instruction, Long.BYTES);
      }
    } else if (isDirect) {
      branch(instruction);
    } else if (instruction.isJmpNearIndirect() && !instruction.isIPRelativeMemoryOperand()) {
      jumpThroughMap(instruction);
    } else {
      int start = out.position();
      out.bytes(text.bytes(), text.offsetOf(instruction.getIP()), instruction.getLength());
      if (instruction.isIPRelativeMemoryOperand()) {
        out.aimAtModule(
            start + text.displacementOffset(instruction),
            out.position(),
            instruction.ipRelativeMemoryAddress());
      }
    }
  }

  private void branch(Instruction instruction) {
    if (instruction.isJccShortOrNear()) {
      out.bytes(0x0F, 0x80 + instruction.getConditionCode() - 1);
      aimLater(instruction.getNearBranchTarget(), false);
      return;
    }
    if (!instruction.isJmpShortOrNear()) {
      // loop and jrcxz have only a short form, so they branch to a long jump that is else skipped.
      out.bytes(text.bytes(), text.offsetOf(instruction.getIP()), instruction.getLength() - 1);
      out.bytes(2, 0xEB, 5);
    }
    jump(instruction.getNearBranchTarget(), false);
  }

  private void jump(long target, boolean isCall) {
    out.bytes(0xE9);
    aimLater(target, isCall);
  }

  private void aimLater(long target, boolean isCall) {
    branches.add(out.openDisplacement());
    branches.add((int) (target - text.start()));
    branches.add(isCall ? 1 : 0);
  }

  /** Every register is kept, because a compiler may know that the callee leaves one alone. */
  private void pushReturnAddress(long address) {
    out.bytes(0x50, 0x50);
    out.loadModuleAddress(0, address);
    // mov [rsp + 8], rax; pop rax
    out.bytes(0x48, 0x89, 0x44, 0x24, 8, 0x58);
  }

  /** Jump tables hold old addresses. The final ret also steps back over the red zone. */
  private void jumpThroughMap(Instruction instruction) {
    out.skipRedZone();
    out.withOperand(PUSH, instruction, Assembler.RED_ZONE);
    out.bytes(0x50 + Assembler.RDI, 0x50 + Assembler.RSI);
    out.loadStackAddress(Assembler.RDI, 2 * Long.BYTES);
    out.loadCopyStart(Assembler.RSI);
    out.callHook(Probe.HOOK_TRANSLATE);
    out.bytes(0x58 + Assembler.RSI, 0x58 + Assembler.RDI, 0xC2, Assembler.RED_ZONE, 0);
  }
}

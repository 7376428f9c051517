package dev.deadheat.patch;

import com.github.icedland.iced.x86.Instruction;
import com.github.icedland.iced.x86.OpKind;
import com.github.icedland.iced.x86.Register;
import dev.deadheat.binary.elf.ElfReader;
import dev.deadheat.model.probe.Probe;
import it.unimi.dsi.fastutil.ints.IntArrayList;
import it.unimi.dsi.fastutil.ints.IntList;
import java.nio.ByteBuffer;

/**
 * Writes the few instructions that a copy adds. The module and the copy are both taken to lie at
 * address 0, and the probe corrects each displacement from one to the other.
 */
final class Assembler {
  static final int RSP = 4;
  static final int RSI = 6;
  static final int RDI = 7;
  static final int RED_ZONE = 128;

  /** How far {@link #beginHook} moves the stack pointer. */
  static final int HOOK_PUSHED = RED_ZONE + 2 * Long.BYTES;

  /** The words through which a copy calls the probe come first. Code begins at a cache line. */
  private static final int TABLE_BYTES = Math.ceilDiv(Probe.COPY_SLOTS * Long.BYTES, 64) * 64;

  private static final int REX = 0x40;
  private static final int REX_W = 0x48;

  private ByteBuffer code = ElfReader.littleEndian(new byte[1 << 16]).position(TABLE_BYTES);
  private final IntList fixes = new IntArrayList();

  int position() {
    return code.position();
  }

  ByteBuffer code() {
    return code.duplicate().flip();
  }

  /** The offsets of the displacements that point into the module. */
  IntList fixes() {
    return fixes;
  }

  /** Makes room for all that one old instruction can become. */
  void reserve() {
    if (code.remaining() < 512) {
      code =
          ElfReader.littleEndian(new byte[code.capacity() + code.capacity() / 2]).put(code.flip());
    }
  }

  void bytes(int... values) {
    for (int value : values) {
      code.put((byte) value);
    }
  }

  void bytes(byte[] source, int offset, int length) {
    code.put(source, offset, length);
  }

  /** Ends an instruction with a displacement that is set later. Returns its offset. */
  int openDisplacement() {
    code.putInt(0);
    return position() - Integer.BYTES;
  }

  void aimInCopy(int field, int target) {
    code.putInt(field, target - field - Integer.BYTES);
  }

  void aimAtModule(int field, int instructionEnd, long address) {
    code.putInt(field, (int) (address - instructionEnd));
    fixes.add(field);
  }

  /** {@code lea register, [rip + address]}, for one of the first eight registers. */
  void loadModuleAddress(int register, long address) {
    bytes(REX_W, 0x8D, register << 3 | 5);
    aimAtModule(openDisplacement(), position(), address);
  }

  void loadCopyStart(int register) {
    bytes(REX_W, 0x8D, register << 3 | 5);
    aimInCopy(openDisplacement(), 0);
  }

  void loadStackAddress(int register, int displacement) {
    bytes(REX_W, 0x8D, 0x84 | register << 3, 0x24);
    code.putInt(displacement);
  }

  /** With {@code lea}, which keeps the flags. */
  void skipRedZone() {
    bytes(REX_W, 0x8D, 0x64, 0x24, -RED_ZONE);
  }

  /** Frees rdi and rsi for a hook's arguments. Its stub undoes this as it returns. */
  void beginHook() {
    skipRedZone();
    bytes(0x50 + RDI, 0x50 + RSI);
  }

  void int32(int value) {
    code.putInt(value);
  }

  void callHook(int slot) {
    bytes(0xFF, 0x15);
    aimInCopy(openDisplacement(), slot * Long.BYTES);
  }

  /** Whether {@link #withOperand} can repeat the instruction's operand. */
  static boolean canEncode(Instruction instruction) {
    int base = instruction.getMemoryBase();
    int index = instruction.getMemoryIndex();
    long displacement = instruction.getMemoryDisplacement64();
    return instruction.getMemorySegment() != Register.FS
        && instruction.getMemorySegment() != Register.GS
        && (base == Register.NONE || base == Register.RIP || Register.isGPR64(base))
        && (index == Register.NONE || Register.isGPR64(index))
        && (base == Register.RIP || displacement == (int) displacement);
  }

  void loadAddressOf(int register, Instruction instruction, int pushedBytes) {
    withMemory(REX_W, 0x8D, register, instruction, pushedBytes);
  }

  /** An instruction of the group at 0xFF, such as a jump or a push, on a branch's operand. */
  void withOperand(int extension, Instruction branch, int pushedBytes) {
    if (branch.getOp0Kind() == OpKind.REGISTER) {
      int number = Register.getNumber(branch.getOp0Register());
      bytes(REX | number >> 3, 0xFF, 0xC0 | extension << 3 | (number & 7));
    } else {
      withMemory(REX, 0xFF, extension, branch, pushedBytes);
    }
  }

  /** Always in the longest form, which fits every base and index. */
  private void withMemory(
      int rex, int opcode, int register, Instruction instruction, int pushedBytes) {
    if (instruction.getMemoryBase() == Register.RIP) {
      bytes(rex, opcode, register << 3 | 5);
      aimAtModule(openDisplacement(), position(), instruction.ipRelativeMemoryAddress());
      return;
    }
    boolean hasBase = instruction.getMemoryBase() != Register.NONE;
    int base = hasBase ? Register.getNumber(instruction.getMemoryBase()) : 5;
    int index =
        instruction.getMemoryIndex() == Register.NONE
            ? 4
            : Register.getNumber(instruction.getMemoryIndex());
    int scale = Integer.numberOfTrailingZeros(instruction.getMemoryIndexScale());
    bytes(
        rex | (index >> 3) << 1 | base >> 3,
        opcode,
        (hasBase ? 0x84 : 0x04) | register << 3,
        scale << 6 | (index & 7) << 3 | (base & 7));
    code.putInt(
        (int) instruction.getMemoryDisplacement64()
            + (instruction.getMemoryBase() == Register.RSP ? pushedBytes : 0));
  }
}

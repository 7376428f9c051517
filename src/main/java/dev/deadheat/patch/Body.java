package dev.deadheat.patch;

import com.github.icedland.iced.x86.Instruction;
import com.github.icedland.iced.x86.Mnemonic;
import com.github.icedland.iced.x86.OpKind;
import com.github.icedland.iced.x86.Register;

/** One function, or the cold part of one, as offsets in the text. */
final class Body {
  private static final long NONE_ESCAPES = Long.MAX_VALUE;

  final int start;
  final int end;

  /** Data in the text would be corrupted silently, so in any doubt the old code stays. */
  boolean isLeftAlone;

  /** Whether its last instruction may be followed by the next byte. */
  boolean runsOn;

  private boolean isInPrologue = true;
  private boolean hasFramePointer;
  private long lowestEscapedByRsp = NONE_ESCAPES;
  private long lowestEscapedByRbp = NONE_ESCAPES;

  Body(int start, int end) {
    this.start = start;
    this.end = end;
  }

  /** Notes whether the instruction takes the address of something on the stack. */
  void noteUseOfStack(Instruction instruction) {
    if (instruction.getMnemonic() == Mnemonic.LEA && instruction.getOp0Register() != Register.RSP) {
      escape(instruction.getMemoryBase(), instruction.getMemoryDisplacement64());
    } else if (instruction.getMnemonic() == Mnemonic.MOV
        && instruction.getOp1Kind() == OpKind.REGISTER
        && instruction.getOp1Register() == Register.RSP) {
      // Later in a function, rbp is just another register that gets a buffer's address.
      if (instruction.getOp0Register() == Register.RBP && isInPrologue) {
        hasFramePointer = true;
      } else {
        escape(Register.RSP, 0);
      }
    }
    isInPrologue &=
        instruction.getMnemonic() != Mnemonic.SUB || instruction.getOp0Register() != Register.RSP;
  }

  private void escape(int base, long displacement) {
    if (base == Register.RSP) {
      lowestEscapedByRsp = Math.min(lowestEscapedByRsp, displacement);
    } else if (base == Register.RBP) {
      lowestEscapedByRbp = Math.min(lowestEscapedByRbp, displacement);
    }
  }

  /** An object reaches upwards from its address, so what lies below all escaped ones is private. */
  boolean isPrivate(int base, long displacement) {
    return (base == Register.RSP && displacement < lowestEscapedByRsp)
        || (base == Register.RBP && hasFramePointer && displacement < lowestEscapedByRbp);
  }
}

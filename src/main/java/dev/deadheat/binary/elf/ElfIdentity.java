package dev.deadheat.binary.elf;

import dev.deadheat.model.BadInputException;
import java.nio.file.Path;

/** Turns away, with a reason, any file that does not begin like an x86-64 ELF file. */
final class ElfIdentity {
  static final int MAGIC = 0x464c457f;

  private static final int CLASS_OFFSET = 4;
  private static final int BYTE_ORDER_OFFSET = 5;
  private static final int MACHINE_OFFSET = 18;
  private static final int CLASS_32 = 1;
  private static final int CLASS_64 = 2;
  private static final int LITTLE_ENDIAN = 1;
  private static final int BIG_ENDIAN = 2;
  private static final int X86 = 3;
  private static final int X86_64 = 62;

  private ElfIdentity() {}

  static void check(Path path, MappedBytes bytes) {
    if (!bytes.holds(0, Integer.BYTES) || bytes.intAt(0) != MAGIC) {
      throw new BadInputException(path + " is not an ELF file. Name a Linux program or library.");
    }
    if (!bytes.holds(MACHINE_OFFSET, Short.BYTES)) {
      throw damaged(path);
    }
    int wordSize = bytes.byteAt(CLASS_OFFSET);
    int byteOrder = bytes.byteAt(BYTE_ORDER_OFFSET);
    int stored = bytes.shortAt(MACHINE_OFFSET);
    int machine = byteOrder == BIG_ENDIAN ? Character.reverseBytes((char) stored) : stored;
    if (machine == X86 || (machine == X86_64 && wordSize == CLASS_32)) {
      throw foreign(path, "32-bit x86", "Build it again without -m32 or -mx32.");
    }
    if (machine != X86_64) {
      throw foreign(path, architecture(machine), "Build it again for x86-64.");
    }
    if (wordSize != CLASS_64 || byteOrder != LITTLE_ENDIAN) {
      throw damaged(path);
    }
  }

  static BadInputException damaged(Path path) {
    return new BadInputException(
        path + " is a truncated or damaged ELF file. Build or copy it again.");
  }

  private static BadInputException foreign(Path path, String architecture, String remedy) {
    return new BadInputException(
        path + " is built for " + architecture + ", and Deadheat runs only x86-64 code. " + remedy);
  }

  private static String architecture(int machine) {
    return switch (machine) {
      case 2, 18, 43 -> "SPARC";
      case 4 -> "m68k";
      case 8 -> "MIPS";
      case 20 -> "PowerPC";
      case 21 -> "PowerPC64";
      case 22 -> "s390";
      case 40 -> "32-bit Arm";
      case 50 -> "Itanium";
      case 183 -> "AArch64 (64-bit Arm)";
      case 243 -> "RISC-V";
      case 247 -> "BPF";
      case 258 -> "LoongArch";
      default -> "an unknown architecture (ELF machine " + machine + ")";
    };
  }
}

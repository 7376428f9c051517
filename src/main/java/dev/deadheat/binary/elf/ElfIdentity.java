package dev.deadheat.binary.elf;

import java.util.Optional;

/** Tells from its first bytes whether a file is an x86-64 ELF file. */
final class ElfIdentity {
  static final String DAMAGED = "is a truncated or damaged ELF file. Build or copy it again.";

  private static final int MAGIC = 0x464c457f;
  private static final int CLASS_OFFSET = 4;
  private static final int BYTE_ORDER_OFFSET = 5;
  private static final int VERSION_OFFSET = 6;
  private static final int MACHINE_OFFSET = 18;
  private static final int CLASS_32 = 1;
  private static final int CLASS_64 = 2;
  private static final int LITTLE_ENDIAN = 1;
  private static final int BIG_ENDIAN = 2;
  private static final int X86 = 3;
  private static final int X86_64 = 62;

  private ElfIdentity() {}

  static boolean hasMagic(byte[] start) {
    return start.length >= Integer.BYTES && ElfReader.littleEndian(start).getInt() == MAGIC;
  }

  /** Why a file that begins so is refused, as the words that follow its name. */
  static Optional<String> objection(byte[] start) {
    if (!hasMagic(start)) {
      return Optional.of("is not an ELF file. Name a Linux program or library.");
    }
    if (start.length < MACHINE_OFFSET + Short.BYTES) {
      return Optional.of(DAMAGED);
    }
    int wordSize = start[CLASS_OFFSET];
    int byteOrder = start[BYTE_ORDER_OFFSET];
    char stored = ElfReader.littleEndian(start).getChar(MACHINE_OFFSET);
    int machine = byteOrder == BIG_ENDIAN ? Character.reverseBytes(stored) : stored;
    if (machine == X86 || (machine == X86_64 && wordSize == CLASS_32)) {
      return foreign("32-bit x86", "Build it again without -m32 or -mx32.");
    }
    if (machine != X86_64) {
      return foreign(architecture(machine), "Build it again for x86-64.");
    }
    return wordSize == CLASS_64 && byteOrder == LITTLE_ENDIAN && start[VERSION_OFFSET] == 1
        ? Optional.empty()
        : Optional.of(DAMAGED);
  }

  private static Optional<String> foreign(String architecture, String remedy) {
    return Optional.of(
        "is built for " + architecture + ", and Deadheat runs only x86-64 code. " + remedy);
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

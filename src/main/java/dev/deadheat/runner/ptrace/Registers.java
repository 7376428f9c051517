package dev.deadheat.runner.ptrace;

import com.github.icedland.iced.x86.Register;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.List;
import java.util.stream.Stream;

/** A thread's general registers, as the kernel's {@code user_regs_struct}. */
final class Registers {
  enum Name {
    R15,
    R14,
    R13,
    R12,
    RBP,
    RBX,
    R11,
    R10,
    R9,
    R8,
    RAX,
    RCX,
    RDX,
    RSI,
    RDI,
    SYSTEM_CALL,
    RIP,
    CS,
    FLAGS,
    RSP,
    SS,
    FS_BASE,
    GS_BASE,
    DS,
    ES,
    FS,
    GS
  }

  static final int BYTES = Name.values().length * Long.BYTES;

  private static final List<Name> BY_ENCODING =
      named("RAX RCX RDX RBX RSP RBP RSI RDI R8 R9 R10 R11 R12 R13 R14 R15");
  private static final List<Name> BY_DWARF =
      named("RAX RDX RCX RBX RSI RDI RBP RSP R8 R9 R10 R11 R12 R13 R14 R15 RIP");
  private static final List<Name> ARGUMENTS = named("RDI RSI RDX RCX R8 R9");

  private final ByteBuffer words;

  Registers(byte[] bytes) {
    words = ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN);
  }

  static List<Name> named(String names) {
    return Stream.of(names.split(" ", -1)).map(Name::valueOf).toList();
  }

  @SuppressWarnings("EnumOrdinal")
  static int offsetOf(Name name) {
    return name.ordinal() * Long.BYTES;
  }

  long get(Name name) {
    return words.getLong(offsetOf(name));
  }

  void set(Name name, long value) {
    words.putLong(offsetOf(name), value);
  }

  long pc() {
    return get(Name.RIP);
  }

  long stackPointer() {
    return get(Name.RSP);
  }

  /** Of a function that is being called; the first is 0. */
  long argument(int index) {
    return get(ARGUMENTS.get(index));
  }

  /** The value of a part of an address, by the decoder's number for its register. */
  long addressPart(int register) {
    if (register == Register.FS || register == Register.GS) {
      return get(register == Register.FS ? Name.FS_BASE : Name.GS_BASE);
    }
    return Register.isGPR(register)
        ? get(BY_ENCODING.get(Register.getFullRegister(register) - Register.RAX))
        : 0;
  }

  long[] inDwarfOrder() {
    return BY_DWARF.stream().mapToLong(this::get).toArray();
  }

  @SuppressWarnings("ByteBufferBackingArray")
  byte[] bytes() {
    return words.array();
  }
}

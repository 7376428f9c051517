package dev.deadheat.runner.ptrace;

import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;

/** A thread's registers, in the order of gdb's own description of x86-64 Linux. */
final class GdbRegisters {
  static final String DESCRIPTION =
      "<target><architecture>i386:x86-64</architecture><osabi>GNU/Linux</osabi></target>";

  /** {@code size} bytes in the packet, of which {@code length} lie at this offset of the state. */
  private record Field(boolean isFloating, int offset, int length, int size) {}

  private static final List<Field> FIELDS = fields();
  private static final int TAG_OFFSET = 4;

  private GdbRegisters() {}

  private static List<Field> fields() {
    List<Field> fields = new ArrayList<>();
    addGeneral(fields, "RAX RBX RCX RDX RSI RDI RBP RSP R8 R9 R10 R11 R12 R13 R14 R15 RIP", 8);
    addGeneral(fields, "FLAGS CS SS DS ES FS GS", 4);
    for (int index = 0; index < 8; index++) {
      fields.add(new Field(true, 32 + 16 * index, 10, 10));
    }
    // The x87 unit's control, status, tag, instruction, operand and opcode, where FXSAVE has them.
    for (int offset : List.of(0, 2, 4, 12, 8, 20, 16, 6)) {
      fields.add(new Field(true, offset, offset >= 8 ? 4 : offset == TAG_OFFSET ? 0 : 2, 4));
    }
    for (int index = 0; index < 16; index++) {
      fields.add(new Field(true, 160 + 16 * index, 16, 16));
    }
    fields.add(new Field(true, 24, 4, 4));
    addGeneral(fields, "SYSTEM_CALL FS_BASE GS_BASE", 8);
    return List.copyOf(fields);
  }

  private static void addGeneral(List<Field> fields, String names, int size) {
    Registers.named(names)
        .forEach(name -> fields.add(new Field(false, Registers.offsetOf(name), size, size)));
  }

  /** The x87 tag, which FXSAVE abridges, is shown as 0 and never written. */
  static String read(Ptrace ptrace, Task task) {
    byte[] floating = ptrace.floatingState(task.tid);
    StringBuilder hex = new StringBuilder();
    for (Field field : FIELDS) {
      byte[] state = field.isFloating() ? floating : task.registers.bytes();
      HexFormat.of().formatHex(hex, state, field.offset(), field.offset() + field.length());
      hex.repeat("00", field.size() - field.length());
    }
    return hex.toString();
  }

  static void write(Ptrace ptrace, Task task, String hex) {
    byte[] packet = HexFormat.of().parseHex(hex);
    byte[] floating = ptrace.floatingState(task.tid);
    byte[] general = task.registers.bytes().clone();
    int at = 0;
    for (Field field : FIELDS) {
      if (at + field.size() <= packet.length) {
        System.arraycopy(
            packet, at, field.isFloating() ? floating : general, field.offset(), field.length());
      }
      at += field.size();
    }
    task.registers = new Registers(general);
    ptrace.setRegisters(task.tid, task.registers);
    ptrace.setFloatingState(task.tid, floating);
  }
}

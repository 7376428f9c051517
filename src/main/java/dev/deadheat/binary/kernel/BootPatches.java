package dev.deadheat.binary.kernel;

import com.github.icedland.iced.x86.Code;
import com.github.icedland.iced.x86.Instruction;
import dev.deadheat.binary.elf.ElfFile;
import dev.deadheat.binary.elf.ElfFile.Range;
import dev.deadheat.binary.elf.ElfReader;
import dev.deadheat.binary.x86.Disassembly;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

/**
 * Makes those changes to the code that the kernel makes as it boots, and without which its flow
 * cannot be followed. The kernel's own tables list the places. No instruction moves.
 */
final class BootPatches {
  private static final int PARAVIRT_ENTRY_SIZE = 16;

  /** An entry of .altinstructions has grown from release to release. */
  private static final List<Integer> ALTERNATIVE_ENTRY_SIZES = List.of(12, 13, 14);

  private static final List<String> REGISTERS =
      List.of("rax rcx rdx rbx rsp rbp rsi rdi r8 r9 r10 r11 r12 r13 r14 r15".split(" ", -1));

  private final ElfFile file;
  private final Disassembly disassembly;
  private final Map<Long, byte[]> patches = new HashMap<>();

  private BootPatches(ElfFile file) {
    this.file = file;
    disassembly = new Disassembly(file);
  }

  static ElfFile applyTo(ElfFile file) {
    BootPatches boot = new BootPatches(file);
    boot.relative(".return_sites", Integer.BYTES).forEach(boot::makeReturn);
    boot.relative(".retpoline_sites", Integer.BYTES).forEach(boot::makeIndirect);
    LongStream.concat(boot.paravirtSites(), boot.alternativeSites()).forEach(boot::makeDirect);
    return file.withPatches(boot.patches);
  }

  /** Each {@code ret} was compiled as a jump to a thunk. */
  private void makeReturn(long site) {
    if (disassembly.at(site).getCode() == Code.JMP_REL32_64) {
      patches.put(site, HexFormat.of().parseHex("c3cccccccc"));
    }
  }

  /** So was each jump or call through a register. Only the thunk's name tells which one. */
  private void makeIndirect(long site) {
    Instruction transfer = disassembly.at(site);
    boolean isCall = transfer.getCode() == Code.CALL_REL32_64;
    if (!isCall && transfer.getCode() != Code.JMP_REL32_64) {
      return;
    }
    String thunk =
        file.functionAt(transfer.getNearBranchTarget()).map(ElfFile.Symbol::name).orElse("");
    int register = Math.max(0, REGISTERS.indexOf(thunk.substring(thunk.lastIndexOf('_') + 1)));
    // Segment prefixes fill the room, so that it is still one instruction.
    ByteBuffer code = ByteBuffer.allocate(transfer.getLength());
    while (code.remaining() > 3) {
      code.put((byte) 0x2e);
    }
    code.put((byte) (0x40 | register >> 3)).put((byte) 0xff);
    code.put((byte) ((isCall ? 0xd0 : 0xe0) | (register & 7)));
    patches.put(site, code.array());
  }

  /** A call through pv_ops, such as a spin lock's unlock, goes where it does on real hardware. */
  private void makeDirect(long site) {
    Instruction call = disassembly.at(site);
    if (call.getCode() != Code.CALL_RM64 || !call.isIPRelativeMemoryOperand()) {
      return;
    }
    byte[] slot = file.bytesAt(call.ipRelativeMemoryAddress(), Long.BYTES);
    long target = slot.length == Long.BYTES ? ElfReader.littleEndian(slot).getLong() : 0;
    if (target != 0 && call.getLength() == 6) {
      byte[] code = HexFormat.of().parseHex("2ee800000000");
      ElfReader.littleEndian(code).putInt(2, (int) (target - call.getNextIP()));
      patches.put(site, code);
    }
  }

  /** Up to Linux 6.7. */
  private LongStream paravirtSites() {
    ByteBuffer table = ElfReader.littleEndian(file.bytesOf(".parainstructions"));
    return IntStream.range(0, table.limit() / PARAVIRT_ENTRY_SIZE)
        .mapToLong(index -> table.getLong(index * PARAVIRT_ENTRY_SIZE));
  }

  private LongStream alternativeSites() {
    long tableSize = file.section(".altinstructions").map(Range::size).orElse(0L);
    return ALTERNATIVE_ENTRY_SIZES.stream()
        .filter(size -> tableSize % size == 0)
        .filter(size -> relative(".altinstructions", size).allMatch(this::isCode))
        .limit(1)
        .flatMapToLong(size -> relative(".altinstructions", size));
  }

  /** The places in a table whose entries each begin with the distance to one. */
  private LongStream relative(String name, int entrySize) {
    long start = file.section(name).map(Range::address).orElse(0L);
    ByteBuffer table = ElfReader.littleEndian(file.bytesOf(name));
    return IntStream.range(0, table.limit() / entrySize)
        .map(index -> index * entrySize)
        .mapToLong(entry -> start + entry + table.getInt(entry));
  }

  private boolean isCode(long address) {
    return file.codeSegments().stream()
        .anyMatch(
            segment -> new Range(segment.address(), segment.fileSize() + 1).contains(address));
  }
}

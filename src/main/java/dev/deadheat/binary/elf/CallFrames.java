package dev.deadheat.binary.elf;

import dev.deadheat.binary.elf.DwarfCursor.Unreadable;
import dev.deadheat.binary.elf.ElfFile.Range;
import java.util.List;
import java.util.Optional;
import java.util.function.LongUnaryOperator;

/** Finds a function's extent and its caller's registers, through {@code .eh_frame_hdr}'s table. */
public record CallFrames(ElfFile file) {
  /** Registers are in DWARF's order. The last is the return address. */
  public static final int REGISTERS = 17;

  public static final int STACK_POINTER = 7;
  public static final int PC = 16;

  /** Version 1, with a 4-byte pointer, a 4-byte count and 4-byte entries, as all linkers write. */
  private static final int USUAL_HEADER = 0x3b031b01;

  private static final int HEADER_BYTES = 12;
  private static final int ENTRY_BYTES = 8;

  private record Description(Range code, Cie cie, List<DwarfCursor> programs) {}

  public Optional<Range> functionAt(long address) {
    try {
      return Optional.of(describe(address).code());
    } catch (Unreadable _) {
      return Optional.empty();
    }
  }

  /**
   * The registers of the caller; empty at the outermost frame, or without unwind data.
   *
   * @param address in the file, inside the instruction that the frame is at
   * @param memory reads a word of the process
   */
  public Optional<long[]> caller(long address, long[] registers, LongUnaryOperator memory) {
    try {
      Description found = describe(address);
      FrameRules rules = new FrameRules(found.cie());
      rules.run(found.programs(), address - found.code().address());
      return rules.apply(registers, memory);
    } catch (Unreadable _) {
      return Optional.empty();
    }
  }

  private Description describe(long address) throws Unreadable {
    DwarfCursor fde = recordAt(fdeBefore(address));
    DwarfCursor common = recordAt(fde.address() - fde.unsigned(Integer.BYTES));
    common.take(Integer.BYTES); // Its id.
    Cie cie = Cie.read(common);
    Range code = new Range(fde.pointer(cie.codeEncoding()), fde.number(cie.codeEncoding()));
    if (!cie.hasAugmentation() || !code.contains(address)) {
      throw new Unreadable();
    }
    fde.block(); // Its augmentation.
    return new Description(code, cie, List.of(common, fde));
  }

  private long fdeBefore(long address) throws Unreadable {
    long header = file.unwindHeader().orElseThrow(Unreadable::new);
    if (intAt(header) != USUAL_HEADER) {
      throw new Unreadable();
    }
    long table = header + HEADER_BYTES;
    long low = 0;
    long high = intAt(table - Integer.BYTES);
    while (high - low > 1) {
      long middle = (low + high) / 2;
      if (header + intAt(table + middle * ENTRY_BYTES) <= address) {
        low = middle;
      } else {
        high = middle;
      }
    }
    return header + intAt(table + low * ENTRY_BYTES + Integer.BYTES);
  }

  private int intAt(long address) throws Unreadable {
    return (int) new DwarfCursor(file, address, Integer.BYTES).unsigned(Integer.BYTES);
  }

  private DwarfCursor recordAt(long address) throws Unreadable {
    return new DwarfCursor(file, address + Integer.BYTES, intAt(address));
  }
}

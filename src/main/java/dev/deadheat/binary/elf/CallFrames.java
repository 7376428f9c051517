package dev.deadheat.binary.elf;

import dev.deadheat.binary.elf.DwarfCursor.Unreadable;
import dev.deadheat.binary.elf.ElfFile.Range;
import java.util.List;
import java.util.Optional;
import java.util.function.LongUnaryOperator;

/** Finds a function's extent and its caller's registers, through {@code .eh_frame_hdr}'s table. */
public final class CallFrames {
  /** Registers are in DWARF's order. The last is the return address. */
  public static final int REGISTERS = 17;

  public static final int STACK_POINTER = 7;
  public static final int PC = 16;

  /** Version 1, with a 4-byte pointer, a 4-byte count and 4-byte entries, as all linkers write. */
  private static final int USUAL_HEADER = 0x3b031b01;

  private static final int HEADER_BYTES = 12;
  private static final int ENTRY_BYTES = 8;

  private record Description(Range code, FrameRules rules, List<DwarfCursor> programs) {}

  private final ElfFile file;

  public CallFrames(ElfFile file) {
    this.file = file;
  }

  public Optional<Range> functionAt(long address) {
    return describe(address).map(Description::code);
  }

  /**
   * The registers of the caller; empty at the outermost frame, or without unwind data.
   *
   * @param address in the file, inside the instruction that the frame is at
   * @param memory reads a word of the process
   */
  public Optional<long[]> caller(long address, long[] registers, LongUnaryOperator memory) {
    Optional<Description> found = describe(address);
    if (found.isEmpty()) {
      return Optional.empty();
    }
    try {
      FrameRules rules = found.get().rules();
      rules.run(found.get().programs(), address - found.get().code().address());
      return rules.apply(registers, memory);
    } catch (Unreadable _) {
      return Optional.empty();
    }
  }

  private Optional<Description> describe(long address) {
    try {
      Description found = readFde(fdeBefore(address));
      return found.code().contains(address) ? Optional.of(found) : Optional.empty();
    } catch (Unreadable _) {
      return Optional.empty();
    }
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

  private Description readFde(long address) throws Unreadable {
    DwarfCursor fde = recordAt(address);
    DwarfCursor cie = recordAt(fde.address() - fde.unsigned(Integer.BYTES));
    cie.take(Integer.BYTES + 1); // Its id and version.
    String augmentation = cie.string();
    if (!augmentation.startsWith("z")) {
      throw new Unreadable();
    }
    FrameRules rules = new FrameRules(cie.leb128(false), cie.leb128(true));
    cie.leb128(false); // The return address's register.
    int encoding = codeEncoding(augmentation, cie.take(cie.leb128(false)));
    Range code = new Range(fde.pointer(encoding), fde.number(encoding));
    fde.take(fde.leb128(false));
    return new Description(code, rules, List.of(cie, fde));
  }

  private static int codeEncoding(String augmentation, DwarfCursor data) throws Unreadable {
    for (int index = 1; index < augmentation.length(); index++) {
      switch (augmentation.charAt(index)) {
        case 'R' -> {
          return data.nextByte();
        }
        case 'L' -> data.nextByte();
        case 'P' -> data.number(data.nextByte());
        default -> {}
      }
    }
    return DwarfCursor.ABSOLUTE;
  }
}

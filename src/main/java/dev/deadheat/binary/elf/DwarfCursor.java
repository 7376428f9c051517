package dev.deadheat.binary.elf;

/** Reads the numbers and encoded pointers of unwind data from a piece of a file. */
final class DwarfCursor {
  /** The data ends early, or uses an encoding that no x86-64 toolchain writes. */
  static final class Unreadable extends Exception {
    private static final long serialVersionUID = 1L;

    Unreadable() {
      super(null, null, false, false);
    }
  }

  static final int ABSOLUTE = 0x00;
  static final int OMITTED = 0xff;

  private static final int FORMAT_MASK = 0x0f;
  private static final int PC_RELATIVE = 0x10;
  private static final int LONGEST_LEB128 = 10;

  private final byte[] bytes;
  private final long base;
  private final int limit;
  private int position;

  DwarfCursor(ElfFile file, long address, long length) {
    bytes = file.bytesAt(address, length);
    base = address;
    limit = bytes.length;
  }

  private DwarfCursor(DwarfCursor whole, int length) {
    bytes = whole.bytes;
    base = whole.base;
    position = whole.position;
    limit = position + length;
  }

  long address() {
    return base + position;
  }

  int remaining() {
    return limit - position;
  }

  /** Steps over the next bytes, and gives a cursor that is confined to them. */
  DwarfCursor take(long length) throws Unreadable {
    if (length < 0 || length > remaining()) {
      throw new Unreadable();
    }
    DwarfCursor part = new DwarfCursor(this, (int) length);
    position += (int) length;
    return part;
  }

  /** The same for bytes that follow their count. */
  DwarfCursor block() throws Unreadable {
    return take(leb128(false));
  }

  int nextByte() throws Unreadable {
    if (position >= limit) {
      throw new Unreadable();
    }
    return Byte.toUnsignedInt(bytes[position++]);
  }

  long unsigned(int size) throws Unreadable {
    long value = 0;
    for (int index = 0; index < size; index++) {
      value |= (long) nextByte() << (Byte.SIZE * index);
    }
    return value;
  }

  long leb128(boolean isSigned) throws Unreadable {
    long value = 0;
    for (int index = 0; index < LONGEST_LEB128; index++) {
      int next = nextByte();
      value |= (next & 0x7fL) << (7 * index);
      if (next < 0x80) {
        int unused = Math.max(0, Long.SIZE - 7 * (index + 1));
        return isSigned ? value << unused >> unused : value;
      }
    }
    throw new Unreadable();
  }

  String string() throws Unreadable {
    StringBuilder text = new StringBuilder();
    for (int next = nextByte(); next != 0; next = nextByte()) {
      text.append((char) next);
    }
    return text.toString();
  }

  /** A number in one of the {@code DW_EH_PE} formats, relative to nothing. */
  long number(int encoding) throws Unreadable {
    return switch (encoding & FORMAT_MASK) {
      case 0x0, 0x4, 0xc -> unsigned(Long.BYTES);
      case 0x1 -> leb128(false);
      case 0x2 -> unsigned(Short.BYTES);
      case 0x3 -> unsigned(Integer.BYTES);
      case 0x9 -> leb128(true);
      case 0xa -> (short) unsigned(Short.BYTES);
      case 0xb -> (int) unsigned(Integer.BYTES);
      default -> throw new Unreadable();
    };
  }

  /** An address. A stored zero means no address, even in a relative encoding. */
  long pointer(int encoding) throws Unreadable {
    long here = address();
    long stored = number(encoding);
    return switch (encoding & ~FORMAT_MASK) {
      case ABSOLUTE -> stored;
      case PC_RELATIVE -> stored == 0 ? 0 : here + stored;
      default -> throw new Unreadable();
    };
  }
}

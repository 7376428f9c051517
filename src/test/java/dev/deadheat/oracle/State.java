package dev.deadheat.oracle;

import java.util.Arrays;

/** The memory, the locks and each thread's place. It is changed only before it is first stored. */
final class State {
  /** What the model knows of each thread. */
  enum Field {
    POSITION,
    REGISTER,
    /** What an increment has read. */
    OLD_VALUE,
    IS_STARTED,
    IS_WAITING,
    /** A bit for each lock that it holds. */
    LOCKS
  }

  private static final int FIELDS = Field.values().length;

  private final byte[] bytes;

  State(int threads) {
    this(new byte[Program.CELLS + threads * FIELDS]);
  }

  private State(byte[] bytes) {
    this.bytes = bytes;
  }

  State copy() {
    return new State(bytes.clone());
  }

  int cell(int cell) {
    return bytes[cell];
  }

  void setCell(int cell, int value) {
    bytes[cell] = (byte) value;
  }

  int get(int thread, Field field) {
    return Byte.toUnsignedInt(bytes[index(thread, field)]);
  }

  void set(int thread, Field field, int value) {
    bytes[index(thread, field)] = (byte) value;
  }

  @SuppressWarnings("EnumOrdinal")
  private static int index(int thread, Field field) {
    return Program.CELLS + thread * FIELDS + field.ordinal();
  }

  @Override
  public boolean equals(Object other) {
    return other instanceof State state && Arrays.equals(bytes, state.bytes);
  }

  @Override
  public int hashCode() {
    return Arrays.hashCode(bytes);
  }
}

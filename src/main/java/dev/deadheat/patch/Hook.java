package dev.deadheat.patch;

/**
 * The words at the start of a copy, through which it calls the probe. See probe/base/patch_image.h.
 */
final class Hook {
  static final int READ = 0;
  static final int WRITE = 7;
  static final int UPDATE = 14;
  static final int ENTRY = 21;
  static final int TRANSLATE = 22;
  static final int SPECIAL = 23;
  static final int BRANCH = 24;
  static final int COMPARE = 25;

  /** The hooks, two words for the probe's own use, and padding. */
  static final int TABLE_BYTES = 256;

  static final int LOCKED = 0;
  static final int EXCHANGE = 1;
  static final int COMPARE_EXCHANGE = 2;
  static final int COPY = 3;
  static final int FILL = 4;
  static final int PAUSE = 5;

  private static final int LARGEST_ACCESS = 64;

  private Hook() {}

  /**
   * An odd size is rounded down, so that no byte is claimed that the instruction does not touch.
   */
  static int forAccess(int kind, int size) {
    return kind
        + Integer.numberOfTrailingZeros(Integer.highestOneBit(Math.min(size, LARGEST_ACCESS)));
  }
}

package dev.deadheat.model.run;

import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** The bytes that one run of a fuzzed program gets, as a file or as standard input. */
public final class Input {
  /** As in AFL++. */
  public static final int MOST_BYTES = 1 << 20;

  private final byte[] bytes;
  private final int hash;

  public Input(byte[] bytes) {
    this.bytes = bytes.clone();
    hash = Arrays.hashCode(bytes);
  }

  /** A copy. */
  public byte[] bytes() {
    return bytes.clone();
  }

  public int length() {
    return bytes.length;
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof Input input && Arrays.equals(bytes, input.bytes);
  }

  @Override
  public int hashCode() {
    return hash;
  }
}

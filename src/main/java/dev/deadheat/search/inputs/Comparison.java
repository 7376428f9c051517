package dev.deadheat.search.inputs;

import it.unimi.dsi.fastutil.HashCommon;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** Two values that a run compared, as they lay in memory. */
final class Comparison {
  final byte[] left;
  final byte[] right;
  private final int hash;

  Comparison(byte[] left, byte[] right) {
    this.left = left;
    this.right = right;
    hash = HashCommon.murmurHash3(hashOf(left)) + hashOf(right);
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof Comparison that
        && Arrays.equals(left, that.left)
        && Arrays.equals(right, that.right);
  }

  @Override
  public int hashCode() {
    return hash;
  }

  private static int hashOf(byte[] bytes) {
    int hash = bytes.length;
    for (byte next : bytes) {
      hash = HashCommon.mix(hash) + next;
    }
    return hash;
  }
}

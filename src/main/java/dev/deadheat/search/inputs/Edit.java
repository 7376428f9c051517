package dev.deadheat.search.inputs;

import dev.deadheat.model.run.Input;
import java.util.Arrays;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Puts other bytes in the place of a stretch of an input. */
final class Edit {
  final int start;
  final int removed;
  final byte[] inserted;

  Edit(int start, int removed, byte[] inserted) {
    this.start = start;
    this.removed = removed;
    this.inserted = inserted;
  }

  /** What reaches past the input's end is appended. */
  static Edit overwriting(int start, byte[] bytes, int inputLength) {
    return new Edit(start, Math.min(bytes.length, inputLength - start), bytes);
  }

  /** In the edited input. */
  int end() {
    return start + inserted.length;
  }

  /** The result is cut at the largest size of an input. */
  byte[] applyTo(byte[] input) {
    byte[] result = Arrays.copyOf(input, input.length - removed + inserted.length);
    System.arraycopy(inserted, 0, result, start, inserted.length);
    System.arraycopy(input, start + removed, result, end(), result.length - end());
    return result.length > Input.MOST_BYTES ? Arrays.copyOf(result, Input.MOST_BYTES) : result;
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof Edit that
        && start == that.start
        && removed == that.removed
        && Arrays.equals(inserted, that.inserted);
  }

  @Override
  public int hashCode() {
    return Objects.hash(start, removed, Arrays.hashCode(inserted));
  }
}

package dev.deadheat.search.inputs;

import dev.deadheat.model.run.Input;
import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Stacks of random mutations, after AFL's havoc and splice stages. */
final class Havoc {
  private enum Mutation {
    FLIP_BIT,
    RANDOM_BYTE,
    ADD,
    BOUNDARY,
    DELETE,
    TRUNCATE,
    DUPLICATE,
    INSERT_RANDOM,
    FILL,
    SPLICE,
    BORROW,
    TOKEN,
    REPLACE
  }

  private static final List<Mutation> MUTATIONS = List.of(Mutation.values());
  private static final long[] BOUNDARIES = {
    0,
    1,
    2,
    10,
    16,
    32,
    64,
    100,
    127,
    128,
    255,
    256,
    512,
    1000,
    1024,
    4096,
    32_767,
    32_768,
    65_535,
    65_536,
    Integer.MAX_VALUE,
    Integer.MIN_VALUE,
    Long.MAX_VALUE,
    Long.MIN_VALUE,
    -1,
    -128,
    -129
  };
  private static final int LARGEST_ADDEND = 35;

  private final SplittableRandom random;
  private final List<byte[]> dictionary;
  private final Supplier<Input> otherInput;

  Havoc(SplittableRandom random, List<byte[]> dictionary, Supplier<Input> otherInput) {
    this.random = random;
    this.dictionary = List.copyOf(dictionary);
    this.otherInput = otherInput;
  }

  /** {@code comparisons} are some that the program made on this input. */
  Input mutate(Input input, List<Comparison> comparisons, int longest) {
    byte[] bytes = input.bytes();
    // Each further mutation is likely to spoil a short input.
    int depths = bytes.length < 64 ? 3 : 5;
    for (int left = 1 << random.nextInt(depths); left > 0; ) {
      Edit edit = edit(pick(MUTATIONS), bytes, comparisons);
      if (edit != null) {
        bytes = edit.applyTo(bytes);
        left--;
      }
    }
    return new Input(bytes.length > longest ? Arrays.copyOf(bytes, longest) : bytes);
  }

  byte[] randomBytes(int length) {
    byte[] bytes = new byte[length];
    random.nextBytes(bytes);
    return bytes;
  }

  /** Null if the mutation has nothing to work on. */
  private @Nullable Edit edit(Mutation mutation, byte[] bytes, List<Comparison> comparisons) {
    if (bytes.length == 0) {
      return new Edit(0, 0, randomBytes(stretch(Input.MOST_BYTES)));
    }
    int at = random.nextInt(bytes.length);
    return switch (mutation) {
      case FLIP_BIT -> new Edit(at, 1, new byte[] {(byte) (bytes[at] ^ 1 << random.nextInt(8))});
      case RANDOM_BYTE -> new Edit(at, 1, new byte[] {(byte) (bytes[at] ^ random.nextInt(1, 256))});
      case ADD -> add(bytes, at);
      case BOUNDARY -> {
        long value = BOUNDARIES[random.nextInt(BOUNDARIES.length)];
        byte[] encoded = Replacements.encode(value, 1 << random.nextInt(4), random.nextBoolean());
        yield Edit.overwriting(at, encoded, bytes.length);
      }
      case DELETE -> new Edit(at, stretch(bytes.length - at), new byte[0]);
      case TRUNCATE -> random.nextBoolean() ? new Edit(at, bytes.length - at, new byte[0]) : null;
      case DUPLICATE -> place(pieceOf(bytes), bytes);
      case INSERT_RANDOM -> place(randomBytes(stretch(Input.MOST_BYTES)), bytes);
      case FILL -> {
        byte[] run = new byte[stretch(Input.MOST_BYTES)];
        Arrays.fill(run, random.nextBoolean() ? bytes[at] : (byte) random.nextInt(256));
        yield place(run, bytes);
      }
      case SPLICE -> {
        byte[] other = otherInput.get().bytes();
        yield at < other.length
            ? new Edit(at, bytes.length - at, Arrays.copyOfRange(other, at, other.length))
            : null;
      }
      case BORROW -> {
        byte[] other = otherInput.get().bytes();
        yield other.length == 0 ? null : place(pieceOf(other), bytes);
      }
      case TOKEN -> dictionary.isEmpty() ? null : place(pick(dictionary), bytes);
      case REPLACE -> comparisons.isEmpty() ? null : replace(pick(comparisons), bytes, at);
    };
  }

  private Edit add(byte[] bytes, int at) {
    int width = Math.min(1 << random.nextInt(3), bytes.length - at);
    boolean isBigEndian = random.nextBoolean();
    long value = 0;
    for (int i = 0; i < width; i++) {
      value =
          value << Byte.SIZE | Byte.toUnsignedInt(bytes[at + (isBigEndian ? i : width - 1 - i)]);
    }
    value += random.nextInt(1, LARGEST_ADDEND + 1) * (random.nextBoolean() ? 1L : -1L);
    return new Edit(at, width, Replacements.encode(value, width, isBigEndian));
  }

  /** A value that is not found in the input still serves as a token. */
  private Edit replace(Comparison comparison, byte[] bytes, int at) {
    List<Replacements.Guess> guesses =
        new Replacements(bytes, random.nextBoolean() ? at : 0).guesses(comparison);
    return guesses.isEmpty()
        ? place(random.nextBoolean() ? comparison.left : comparison.right, bytes)
        : pick(guesses).edit();
  }

  /** Formats begin and end with what matters most. */
  private Edit place(byte[] piece, byte[] bytes) {
    int at =
        switch (random.nextInt(8)) {
          case 0 -> 0;
          case 1 -> bytes.length;
          default -> random.nextInt(bytes.length + 1);
        };
    return random.nextBoolean()
        ? new Edit(at, 0, piece)
        : Edit.overwriting(at, piece, bytes.length);
  }

  private byte[] pieceOf(byte[] bytes) {
    int start = random.nextInt(bytes.length);
    return Arrays.copyOfRange(bytes, start, start + stretch(bytes.length - start));
  }

  /** A length from 1 up to the limit, mostly a short one. */
  private int stretch(int limit) {
    int scale = random.nextInt(16) == 0 ? 1 << random.nextInt(6, 13) : 2 << random.nextInt(5);
    return 1 + random.nextInt(Math.min(scale, limit));
  }

  private <T> T pick(List<T> items) {
    return items.get(random.nextInt(items.size()));
  }
}

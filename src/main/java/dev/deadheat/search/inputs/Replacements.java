package dev.deadheat.search.inputs;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import it.unimi.dsi.fastutil.ints.IntArrayList;
import it.unimi.dsi.fastutil.ints.IntList;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;
import java.util.function.ObjIntConsumer;

/**
 * Input-to-state replacement, as in Redqueen: where one value of a comparison stands in the input,
 * the other is put in its place.
 */
final class Replacements {
  /** The lower its doubt, the likelier it is that the edit hits the bytes that were compared. */
  record Guess(Edit edit, Comparison cause, int doubt) {}

  private static final int MOST_PLACES = 8;
  private static final int SHORTEST_PREFIX = 4;
  private static final int LONGEST_RESIZING = 1 << 14;

  private static final int DOUBT_OF_ONE_BYTE = 2;
  private static final int DOUBT_OF_APPENDING = 3;
  private static final int DOUBT_OF_NEIGHBOUR = 6;

  /** A string, for its fast search. */
  private final String input;

  private final int from;

  /** Only the input's bytes from this place on are looked at. */
  Replacements(byte[] input, int from) {
    this.input = new String(input, ISO_8859_1);
    this.from = from;
  }

  List<Guess> guesses(Comparison comparison) {
    List<Guess> guesses = new ArrayList<>();
    ObjIntConsumer<Edit> out = (edit, doubt) -> guesses.add(new Guess(edit, comparison, doubt));
    replace(comparison.left, comparison.right, out);
    replace(comparison.right, comparison.left, out);
    return guesses;
  }

  private void replace(byte[] seen, byte[] wanted, ObjIntConsumer<Edit> out) {
    boolean mayBeNumber =
        seen.length == wanted.length
            && seen.length <= Long.BYTES
            && Integer.bitCount(seen.length) == 1;
    if (mayBeNumber) {
      replaceNumber(signed(seen), signed(wanted), seen.length, out);
    }
    if (!mayBeNumber || (isText(seen) && isText(wanted))) {
      replaceText(seen, wanted, out);
    }
  }

  /** A value may have been widened since it was read, as a byte is by fgetc. */
  private void replaceNumber(long seen, long wanted, int size, ObjIntConsumer<Edit> out) {
    // Past the input's end a program finds EOF, or the zeros of its buffer.
    boolean mayBePastEnd = seen == -1 || seen == 0;
    for (int width = 1; width <= size; width *= 2) {
      if (width < size && !(fits(seen, width) && fits(wanted, width))) {
        continue;
      }
      for (boolean isBigEndian : width == 1 ? List.of(false) : List.of(false, true)) {
        byte[] bytes = encode(wanted, width, isBigEndian);
        IntList places = placesOf(encode(seen, width, isBigEndian));
        for (int rank = 0; rank < places.size(); rank++) {
          int place = places.getInt(rank);
          int doubt = rank + (width == 1 ? DOUBT_OF_ONE_BYTE : 0) + (mayBePastEnd ? 2 : 0);
          out.accept(new Edit(place, width, bytes), doubt);
          for (int step : new int[] {1, -1}) {
            out.accept(
                new Edit(place, width, encode(wanted + step, width, isBigEndian)),
                doubt + DOUBT_OF_NEIGHBOUR);
          }
        }
        if (mayBePastEnd) {
          out.accept(new Edit(input.length(), 0, bytes), DOUBT_OF_APPENDING + width / 2);
        }
      }
    }
    if (from == 0 && seen == input.length() && wanted >= 0 && wanted < LONGEST_RESIZING) {
      out.accept(resizing((int) wanted), DOUBT_OF_APPENDING);
      out.accept(resizing((int) wanted + 1), DOUBT_OF_NEIGHBOUR);
    }
    byte[] digits = Long.toString(seen).getBytes(ISO_8859_1);
    for (int place : placesOf(digits)) {
      out.accept(
          new Edit(place, digits.length, Long.toString(wanted).getBytes(ISO_8859_1)),
          digits.length == 1 ? DOUBT_OF_NEIGHBOUR : 1);
    }
  }

  /** New bytes differ from each other, so that a later comparison shows which it looked at. */
  private Edit resizing(int length) {
    int kept = Math.min(length, input.length());
    byte[] added = new byte[length - kept];
    new SplittableRandom(length).nextBytes(added);
    return new Edit(kept, input.length() - kept, added);
  }

  /** The program's copy may end with a terminator, or go on with whatever was in its buffer. */
  private void replaceText(byte[] seen, byte[] wanted, ObjIntConsumer<Edit> out) {
    byte[] text = withoutTerminator(seen);
    int length = text.length;
    while (length > 0 && !standsInInput(Arrays.copyOf(text, length))) {
      length = length > 2 * SHORTEST_PREFIX ? length * 3 / 4 : length - 1;
    }
    if (length == 0) {
      out.accept(new Edit(input.length(), 0, withoutTerminator(wanted)), DOUBT_OF_NEIGHBOUR);
      return;
    }
    int doubt = length < Math.min(text.length, SHORTEST_PREFIX) ? DOUBT_OF_NEIGHBOUR : 0;
    for (int place : placesOf(Arrays.copyOf(text, length))) {
      if (length == text.length) {
        out.accept(new Edit(place, length, withoutTerminator(wanted)), doubt);
      }
      out.accept(Edit.overwriting(place, wanted, input.length()), doubt++);
    }
  }

  private boolean standsInInput(byte[] bytes) {
    return input.indexOf(new String(bytes, ISO_8859_1), from) >= 0;
  }

  private IntList placesOf(byte[] bytes) {
    String pattern = new String(bytes, ISO_8859_1);
    IntList places = new IntArrayList();
    int place = input.indexOf(pattern, from);
    while (place >= 0) {
      places.add(place);
      place = places.size() < MOST_PLACES ? input.indexOf(pattern, place + 1) : -1;
    }
    return places;
  }

  private static boolean isText(byte[] bytes) {
    return bytes.length > 1 && bytes[0] != 0 && (bytes.length == 2 || bytes[bytes.length - 2] != 0);
  }

  private static byte[] withoutTerminator(byte[] bytes) {
    return bytes.length > 0 && bytes[bytes.length - 1] == 0
        ? Arrays.copyOf(bytes, bytes.length - 1)
        : bytes;
  }

  private static boolean fits(long value, int width) {
    return value >>> (Byte.SIZE * width) == 0 || value >> (Byte.SIZE * width - 1) == -1;
  }

  private static long signed(byte[] bytes) {
    long value = bytes[bytes.length - 1];
    for (int i = bytes.length - 2; i >= 0; i--) {
      value = value << Byte.SIZE | Byte.toUnsignedInt(bytes[i]);
    }
    return value;
  }

  static byte[] encode(long value, int width, boolean isBigEndian) {
    byte[] bytes = new byte[width];
    for (int i = 0; i < width; i++) {
      bytes[isBigEndian ? width - 1 - i : i] = (byte) (value >> (Byte.SIZE * i));
    }
    return bytes;
  }
}

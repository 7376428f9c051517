package dev.deadheat.diagnosis.minimize;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.deadheat.diagnosis.RunBudget;
import dev.deadheat.model.run.Input;
import java.util.Arrays;
import java.util.List;
import java.util.function.BooleanSupplier;
import java.util.function.Predicate;
import java.util.stream.IntStream;

/** Makes a failing input short, and then plain, so that what is left is what matters. */
public final class InputShrinker {
  /** As in afl-tmin: it is harmless in text, and easy to see past. */
  private static final byte FILLER = '0';

  /** Each pass stops after this many tries, so a large input cannot use up a hunt. */
  private static final int MOST_TRIES = 400;

  private final Predicate<Input> stillFails;
  private final BooleanSupplier hasBudget;
  private byte[] bytes;
  private int triesLeft;

  private InputShrinker(Input input, Predicate<Input> stillFails, BooleanSupplier hasBudget) {
    this.stillFails = stillFails;
    this.hasBudget = hasBudget;
    bytes = input.bytes();
  }

  /** The result is the last input for which {@code stillFails} held, or else the given one. */
  public static Input shrink(Input input, Predicate<Input> stillFails, BooleanSupplier hasBudget) {
    InputShrinker shrinker = new InputShrinker(input, stillFails, hasBudget);
    shrinker.dropLines();
    shrinker.shorten();
    shrinker.blank();
    return new Input(shrinker.bytes);
  }

  /**
   * A stretch of bytes seldom is a whole line, so this takes far fewer tries for a list of
   * commands.
   */
  private void dropLines() {
    triesLeft = MOST_TRIES;
    List<String> lines = List.of(new String(bytes, ISO_8859_1).split("(?<=\n)", 0));
    if (lines.size() > 1) {
      RunBudget.minimise(
          lines, rest -> attempt(String.join("", rest).getBytes(ISO_8859_1)), this::mayTry);
    }
  }

  /** Drops ever smaller stretches, from the end, which moves nothing that is still to be tried. */
  private void shorten() {
    triesLeft = MOST_TRIES;
    for (int before = Integer.MAX_VALUE; bytes.length < before; ) {
      before = bytes.length;
      for (int stretch = Integer.highestOneBit(bytes.length); stretch > 0; stretch /= 2) {
        for (int end = bytes.length; end > 0 && mayTry(); end -= stretch) {
          int start = Math.max(0, end - stretch);
          byte[] rest = Arrays.copyOf(bytes, bytes.length - (end - start));
          System.arraycopy(bytes, end, rest, start, bytes.length - end);
          attempt(rest);
        }
      }
    }
  }

  private void blank() {
    triesLeft = MOST_TRIES;
    for (int stretch = Integer.highestOneBit(bytes.length); stretch > 0; stretch /= 2) {
      for (int start = 0; start < bytes.length && mayTry(); start += stretch) {
        int end = Math.min(start + stretch, bytes.length);
        if (IntStream.range(start, end).anyMatch(index -> bytes[index] != FILLER)) {
          byte[] plainer = bytes.clone();
          Arrays.fill(plainer, start, end, FILLER);
          attempt(plainer);
        }
      }
    }
  }

  private boolean mayTry() {
    return triesLeft > 0 && hasBudget.getAsBoolean();
  }

  private boolean attempt(byte[] candidate) {
    triesLeft--;
    boolean fails = stillFails.test(new Input(candidate));
    bytes = fails ? candidate : bytes;
    return fails;
  }
}

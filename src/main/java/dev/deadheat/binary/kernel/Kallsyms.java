package dev.deadheat.binary.kernel;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.IntToLongFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Decodes the kernel's own table of symbols, as its {@code scripts/kallsyms.c} writes it. The parts
 * have no names in a stripped image, so each is found from the one before and then checked.
 */
final class Kallsyms {
  record Entry(String name, long address) {}

  private record Tokens(List<String> texts, int start, int end) {}

  private record Names(List<String> texts, int start) {}

  private static final int TOKEN_COUNT = 256;
  private static final int NAMES_PER_MARKER = 256;
  private static final int MOST_SYMBOLS = 1 << 21;

  /** A character that occurs in names is its own token. */
  private static final String DIGIT_TOKENS = "0\0001\0002\0003\0004\0005\0006\0007\0008\0009\0";

  private final ByteBuffer data;
  private final String text;

  private Kallsyms(ByteBuffer data) {
    this.data = data;
    text = ISO_8859_1.decode(data.duplicate()).toString();
  }

  /**
   * The symbols in the kernel's read-only data, by address; none if it has no table.
   *
   * @param textStart the address of {@code _text}, by which the encoding of addresses is told
   */
  static List<Entry> decode(ByteBuffer data, long textStart) {
    Kallsyms table = new Kallsyms(data);
    for (int digits = table.text.indexOf(DIGIT_TOKENS);
        digits >= 0;
        digits = table.text.indexOf(DIGIT_TOKENS, digits + 1)) {
      Optional<Tokens> tokens = table.tokensAround(digits);
      if (tokens.isPresent()) {
        return table
            .namesBefore(tokens.get())
            .map(names -> table.withAddresses(names, tokens.get(), textStart))
            .orElse(List.of());
      }
    }
    return List.of();
  }

  /** The tokens are followed by an index of where each starts. */
  private Optional<Tokens> tokensAround(int digits) {
    int end = digits;
    for (int token = '0'; token < TOKEN_COUNT && end > 0; token++) {
      end = text.indexOf('\0', end) + 1;
    }
    int index = aligned(end);
    if (end == 0 || index + TOKEN_COUNT * Character.BYTES > data.limit()) {
      return Optional.empty();
    }
    int start = digits - data.getChar(index + '0' * Character.BYTES);
    List<String> texts = new ArrayList<>();
    for (int at = start; texts.size() < TOKEN_COUNT; at += texts.getLast().length() + 1) {
      if (start < 0 || at >= end || data.getChar(index + texts.size() * 2) != at - start) {
        return Optional.empty();
      }
      texts.add(text.substring(at, text.indexOf('\0', at)));
    }
    return Optional.of(new Tokens(texts, start, index + TOKEN_COUNT * Character.BYTES));
  }

  /** The names follow their count, which is padded to eight bytes. */
  private Optional<Names> namesBefore(Tokens tokens) {
    for (int at = tokens.start() - Long.BYTES; at >= 0; at -= Long.BYTES) {
      long count = data.getLong(at);
      if (count > NAMES_PER_MARKER && count < MOST_SYMBOLS) {
        List<String> texts = names(at + Long.BYTES, (int) count, tokens);
        if (!texts.isEmpty()) {
          return Optional.of(new Names(texts, at));
        }
      }
    }
    return Optional.empty();
  }

  /** None unless the markers that follow, the offsets of every 256th name, agree. */
  private List<String> names(int start, int count, Tokens tokens) {
    List<String> texts = new ArrayList<>();
    int secondMarker = 0;
    int at = start;
    while (texts.size() < count) {
      if (texts.size() == NAMES_PER_MARKER) {
        secondMarker = at - start;
      }
      int length = text.charAt(at++);
      if (length >= 0x80) {
        length = (length & 0x7f) | text.charAt(at++) << 7;
      }
      if (at + length >= tokens.start()) {
        return List.of();
      }
      StringBuilder name = new StringBuilder();
      for (int end = at + length; at < end; at++) {
        name.append(tokens.texts().get(text.charAt(at)));
      }
      if (name.length() < 2 || !(Character.isLetter(name.charAt(0)) || name.charAt(0) == '?')) {
        return List.of();
      }
      texts.add(name.toString());
    }
    // Up to Linux 4.19 a marker has eight bytes.
    int markers = aligned(at);
    long first = data.getLong(markers);
    return first == (long) secondMarker << Integer.SIZE
            || (first == 0 && data.getLong(markers + Long.BYTES) == secondMarker)
        ? texts
        : List.of();
  }

  /**
   * The offsets and their base stand before the count up to Linux 6.3, and then at the end. Before
   * 4.6 whole addresses stand there.
   */
  private List<Entry> withAddresses(Names names, Tokens tokens, long textStart) {
    List<String> texts = names.texts();
    int size = aligned(texts.size() * Integer.BYTES);
    int known =
        Stream.of("T_text", "t_text", "T_stext", "t_stext")
            .mapToInt(texts::indexOf)
            .filter(index -> index >= 0)
            .findFirst()
            .orElse(-1);
    int addresses = names.start() - texts.size() * Long.BYTES;
    Stream<IntToLongFunction> absolute =
        addresses < 0
            ? Stream.empty()
            : Stream.of(index -> data.getLong(addresses + index * Long.BYTES));
    Stream<IntToLongFunction> relative =
        IntStream.of(names.start() - Long.BYTES - size, aligned(tokens.end()))
            .filter(offsets -> offsets >= 0 && offsets + size + Long.BYTES <= data.limit())
            .boxed()
            .flatMap(offsets -> encodings(offsets, data.getLong(offsets + size)).stream());
    return Stream.concat(relative, absolute)
        .filter(_ -> known >= 0)
        .filter(address -> address.applyAsLong(known) == textStart)
        .findFirst()
        .map(address -> entries(texts, address))
        .orElse(List.of());
  }

  private List<IntToLongFunction> encodings(int offsets, long base) {
    IntToLongFunction offset = index -> data.getInt(offsets + index * Integer.BYTES);
    return List.of(
        // Up to Linux 6.14, per-CPU variables have absolute addresses near 0.
        index -> {
          long stored = offset.applyAsLong(index);
          return stored >= 0 ? stored : base - 1 - stored;
        },
        index -> base + (offset.applyAsLong(index) & 0xffffffffL));
  }

  private static List<Entry> entries(List<String> texts, IntToLongFunction address) {
    return IntStream.range(0, texts.size())
        .mapToObj(index -> new Entry(texts.get(index).substring(1), address.applyAsLong(index)))
        .toList();
  }

  private static int aligned(int offset) {
    return (offset + Long.BYTES - 1) & -Long.BYTES;
  }
}

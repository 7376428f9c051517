package dev.deadheat.store;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_16;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.deadheat.model.BadInputException;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.math.BigInteger;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Reads the tokens of a dictionary in the syntax of AFL++ and libFuzzer, or a folder of tokens. */
public final class DictionaryFile {
  static final int LONGEST_TOKEN = 4096;
  static final int MOST_BYTES = 16 << 20;

  private static final Pattern WITH_LEVEL = Pattern.compile("(.+)@(\\d{1,9})", Pattern.DOTALL);
  private static final Pattern ENTRY =
      Pattern.compile("[^\"@=]*+(?:@(\\d++))?[\\s=]*+\"(.*)\"", Pattern.DOTALL);
  private static final String BYTE_ORDER_MARK = new String("\uFEFF".getBytes(UTF_8), ISO_8859_1);

  private DictionaryFile() {}

  /**
   * As in AFL++, an entry {@code name@2="..."} counts only if the path ends in {@code @2} or more.
   *
   * @throws BadInputException with the number of the first bad line
   */
  public static List<byte[]> read(Path path) {
    Matcher levelled = WITH_LEVEL.matcher(path.toString());
    boolean hasLevel = !Files.exists(path) && levelled.matches();
    Path file = hasLevel ? Path.of(levelled.group(1)) : path;
    if (!Files.exists(file)) {
      throw new BadInputException("cannot find the dictionary " + file + ". Check its path.");
    }
    List<byte[]> tokens;
    try {
      tokens =
          Files.isDirectory(file)
              ? readFolder(file)
              : readLines(file, new BigInteger(hasLevel ? levelled.group(2) : "0"));
    } catch (IOException e) {
      throw new BadInputException("cannot read the dictionary " + file + ". Make it readable.", e);
    }
    if (tokens.isEmpty()) {
      throw new BadInputException(
          ("the dictionary %s holds no token. Give it lines such as name=\"value\"; one such as"
                  + " name@1=\"value\" counts only with @1 after the file's name.")
              .formatted(file));
    }
    return tokens;
  }

  private static List<byte[]> readFolder(Path folder) throws IOException {
    List<byte[]> tokens = new ArrayList<>();
    try (Stream<Path> entries = Files.list(folder)) {
      for (Path file : entries.filter(Files::isRegularFile).sorted().toList()) {
        if (Files.size(file) > LONGEST_TOKEN) {
          throw new BadInputException(
              ("the token %s is longer than %d bytes, which is the limit. In a folder each file is"
                      + " one token; if this one is a dictionary, name it and not its folder.")
                  .formatted(file, LONGEST_TOKEN));
        }
        if (Files.size(file) > 0) {
          tokens.add(Files.readAllBytes(file));
        }
      }
    }
    return tokens;
  }

  private static List<byte[]> readLines(Path file, BigInteger level) throws IOException {
    List<byte[]> tokens = new ArrayList<>();
    int number = 0;
    for (String line : textOf(file).lines().map(String::strip).toList()) {
      number++;
      if (line.isEmpty() || line.startsWith("#")) {
        continue;
      }
      String place = "line %d of the dictionary %s".formatted(number, file);
      Matcher entry = ENTRY.matcher(line);
      if (!entry.matches()) {
        throw new BadInputException(
            place + " is not an entry. Write name=\"value\" or \"value\", or begin it with #.");
      }
      byte[] token = unescape(entry.group(2), place);
      if (token.length > LONGEST_TOKEN) {
        throw new BadInputException(
            "%s is longer than %d bytes, which is the limit. Shorten it."
                .formatted(place, LONGEST_TOKEN));
      }
      if (token.length > 0
          && (entry.group(1) == null || new BigInteger(entry.group(1)).compareTo(level) <= 0)) {
        tokens.add(token);
      }
    }
    return tokens;
  }

  /** One character for each byte, so that a token keeps the bytes that it has in the file. */
  private static String textOf(Path file) throws IOException {
    byte[] bytes;
    try (InputStream in = Files.newInputStream(file)) {
      bytes = in.readNBytes(MOST_BYTES + 1);
    }
    if (bytes.length > MOST_BYTES) {
      throw new BadInputException(
          "the dictionary %s is larger than %d MB, which is the limit. Shorten it."
              .formatted(file, MOST_BYTES >> 20));
    }
    String text = new String(bytes, ISO_8859_1);
    if (text.startsWith("\u00FF\u00FE") || text.startsWith("\u00FE\u00FF")) {
      return new String(new String(bytes, UTF_16).getBytes(UTF_8), ISO_8859_1);
    }
    return text.startsWith(BYTE_ORDER_MARK) ? text.substring(BYTE_ORDER_MARK.length()) : text;
  }

  private static byte[] unescape(String value, String place) {
    ByteArrayOutputStream token = new ByteArrayOutputStream();
    for (int at = 0; at < value.length(); ) {
      char next = value.charAt(at++);
      if (next != '\\') {
        token.write(next);
        continue;
      }
      char kind = at < value.length() ? value.charAt(at++) : ' ';
      int simple = "\\\"nrt".indexOf(kind);
      if (simple >= 0) {
        token.write("\\\"\n\r\t".charAt(simple));
      } else if (kind == 'x'
          && at + 2 <= value.length()
          && value.substring(at, at + 2).chars().allMatch(HexFormat::isHexDigit)) {
        token.write(HexFormat.fromHexDigits(value, at, at + 2));
        at += 2;
      } else {
        throw new BadInputException(
            place + " has a bad escape. Write \\\\, \\\", or \\x and two hexadecimal digits.");
      }
    }
    return token.toByteArray();
  }
}

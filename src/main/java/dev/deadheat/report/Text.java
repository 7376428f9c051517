package dev.deadheat.report;

import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** Makes what came from the program under test safe to show and to paste. */
public final class Text {
  static final int WIDTH = 100;
  private static final int EXCERPT_WIDTH = 36;

  private static final Pattern CONTROL =
      Pattern.compile("[\\p{Cc}\\p{Cf}\\p{Cs}\\x{FFFE}\\x{FFFF}&&[^\\t]]");
  private static final Pattern PLAIN_WORD = Pattern.compile("[\\w./+=:,@%-]+");

  private Text() {}

  /** One line in which control characters are spelt out, so that a terminal does not obey them. */
  public static String plain(String text) {
    return CONTROL
        .matcher(text)
        .replaceAll(
            found -> Matcher.quoteReplacement("\\u%04x".formatted(found.group().codePointAt(0))));
  }

  /** The same for text of several lines. */
  public static String plainLines(String text) {
    return text.lines().map(Text::plain).collect(Collectors.joining("\n"));
  }

  /** Plain, wrapped and indented, with its final newline. */
  public static String paragraph(String text, int indent) {
    return String.join("\n", wrapped(plain(text), WIDTH - indent)).indent(indent);
  }

  /** A shell command. */
  static String quoted(List<String> words) {
    return words.stream().map(Text::quoted).collect(Collectors.joining(" "));
  }

  /** One word of a shell command. */
  static String quoted(String word) {
    if (PLAIN_WORD.matcher(word).matches()) {
      return word;
    }
    if (CONTROL.matcher(word).find()) {
      return "$'" + plain(word.replace("\\", "\\\\").replace("'", "\\'")) + "'";
    }
    return "'" + word.replace("'", "'\\''") + "'";
  }

  static List<String> wrapped(String paragraph, int width) {
    List<String> lines = new ArrayList<>();
    String rest = paragraph;
    for (int space;
        rest.length() > width && (space = rest.lastIndexOf(' ', width)) > 0;
        rest = rest.substring(space + 1)) {
      lines.add(rest.substring(0, space));
    }
    lines.add(rest);
    return lines;
  }

  /** The first few bytes, as a C string. */
  static String excerpt(byte[] bytes) {
    StringBuilder text = new StringBuilder("\"");
    int shown = 0;
    for (; shown < bytes.length && text.length() < EXCERPT_WIDTH; shown++) {
      int next = Byte.toUnsignedInt(bytes[shown]);
      boolean isPlain = next >= ' ' && next <= '~' && next != '"' && next != '\\';
      text.append(isPlain ? Character.toString(next) : "\\x%02x".formatted(next));
    }
    return text + (shown < bytes.length ? "\"..." : "\"");
  }

  static String padded(String text, int width) {
    return text + " ".repeat(Math.max(0, width - text.length()));
  }

  static String shortened(String text, int width) {
    return text.length() <= width ? text : "..." + text.substring(text.length() - width + 3);
  }

  /** With commas between the thousands. */
  static String number(long count) {
    return String.format(Locale.ROOT, "%,d", count);
  }

  static String moreInReport(int count, String noun) {
    return counted(count, "more " + noun) + " in report.json";
  }

  static String counted(long count, String noun) {
    return number(count) + " " + noun + (count == 1 ? "" : "s");
  }
}

package dev.deadheat.binary.anchors;

import dev.deadheat.model.plan.Anchor;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** How well a line of an edited source matches a saved one. */
final class LineLikeness {
  private static final Pattern COMMENT = Pattern.compile("//.*|/\\*.*?\\*/");
  private static final Pattern WORD = Pattern.compile("[\\p{L}\\p{N}_]+");

  private LineLikeness() {}

  /** From 0 to 1. Without a text on both sides, only the number can tell. */
  static double ofText(Anchor.Line saved, Anchor.Line found) {
    if (saved.text().isEmpty() || found.text().isEmpty()) {
      return saved.number() == found.number() ? 1 : 0;
    }
    if (code(saved.text()).equals(code(found.text()))) {
      return 1;
    }
    Set<String> some = words(saved.text());
    Set<String> others = words(found.text());
    long shared = some.stream().filter(others::contains).count();
    return 0.95 * 2 * shared / Math.max(1, some.size() + others.size());
  }

  /** Decides between lines of one text: like neighbours count most, and then a short move. */
  static double ofPlace(Anchor.Line saved, Anchor.Line found) {
    int neighbours =
        (code(saved.before()).equals(code(found.before())) ? 1 : 0)
            + (code(saved.after()).equals(code(found.after())) ? 1 : 0);
    return (neighbours + 0.5 / (1 + Math.abs(saved.number() - found.number()))) / 2.5;
  }

  /** Whether the line stood beside the saved one, and so is no edit of it. */
  static boolean isNeighbour(Anchor.Line saved, Anchor.Line found) {
    return List.of(code(saved.before()), code(saved.after())).contains(code(found.text()));
  }

  private static String code(String text) {
    return COMMENT.matcher(text).replaceAll("").replaceAll("\\s", "");
  }

  private static Set<String> words(String text) {
    return WORD.matcher(COMMENT.matcher(text).replaceAll(""))
        .results()
        .map(word -> word.group())
        .collect(Collectors.toSet());
  }
}

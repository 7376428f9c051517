package dev.deadheat.binary;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.deadheat.model.Anchor;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** The lines of the source files that debug information names, where they are still there. */
final class SourceFiles {
  private static final long MOST_BYTES = 64L << 20;
  private static final int LONGEST_LINE = 200;

  private final Map<String, List<String>> files = new HashMap<>();

  /** Stripped, and cut to a length that a schedule can keep. Empty if the file cannot be read. */
  List<String> linesOf(String file) {
    return files.computeIfAbsent(file, SourceFiles::read);
  }

  Anchor.Line line(String function, String file, int number) {
    List<String> lines = linesOf(file);
    boolean isThere = number >= 1 && number <= lines.size();
    return new Anchor.Line(
        function,
        file,
        number,
        isThere ? lines.get(number - 1) : "",
        isThere ? neighbour(lines, number - 1, -1) : "",
        isThere ? neighbour(lines, number - 1, 1) : "");
  }

  private static String neighbour(List<String> lines, int index, int direction) {
    for (int at = index + direction; at >= 0 && at < lines.size(); at += direction) {
      if (!lines.get(at).isEmpty()) {
        return lines.get(at);
      }
    }
    return "";
  }

  private static List<String> read(String file) {
    try {
      Path path = Path.of(file);
      if (!Files.isRegularFile(path) || Files.size(path) > MOST_BYTES) {
        return List.of();
      }
      return new String(Files.readAllBytes(path), UTF_8)
          .replace("\uFEFF", "")
          .lines()
          .map(String::strip)
          .map(line -> line.substring(0, Math.min(line.length(), LONGEST_LINE)))
          .toList();
    } catch (IOException | InvalidPathException _) {
      return List.of();
    }
  }
}

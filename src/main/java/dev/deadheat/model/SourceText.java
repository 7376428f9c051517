package dev.deadheat.model;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.List;

/** Reads a source file that debug information names. */
public final class SourceText {
  private static final long MOST_BYTES = 64L << 20;
  private static final int LONGEST_LINE = 200;

  private SourceText() {}

  /** Empty if the file cannot be read. */
  public static List<String> lines(String file) {
    try {
      Path path = Path.of(file);
      if (!Files.isRegularFile(path) || Files.size(path) > MOST_BYTES) {
        return List.of();
      }
      return new String(Files.readAllBytes(path), UTF_8).replace("\uFEFF", "").lines().toList();
    } catch (IOException | InvalidPathException _) {
      return List.of();
    }
  }

  /** To a length that a schedule or a report can keep. */
  public static String cut(String line) {
    return line.substring(0, Math.min(line.length(), LONGEST_LINE));
  }
}

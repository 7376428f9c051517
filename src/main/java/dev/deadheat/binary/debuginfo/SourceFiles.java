package dev.deadheat.binary.debuginfo;

import dev.deadheat.model.SourceText;
import dev.deadheat.model.finding.Frame;
import dev.deadheat.model.plan.Anchor;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;

/** The lines of the source files that debug information names, where they are still there. */
public final class SourceFiles {
  private final Map<String, List<String>> files = new ConcurrentHashMap<>();

  /** Stripped, and cut to a length that a schedule can keep. Empty if the file cannot be read. */
  public List<String> linesOf(String file) {
    return files.computeIfAbsent(file, SourceFiles::read);
  }

  /** Its texts are empty if the frame has no source. */
  public Anchor.Line line(Frame frame) {
    String file = Objects.toString(frame.file(), "");
    int number = frame.line();
    List<String> lines = linesOf(file);
    boolean isThere = number >= 1 && number <= lines.size();
    return new Anchor.Line(
        frame.function(),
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
    return SourceText.lines(file).stream().map(String::strip).map(SourceText::cut).toList();
  }
}

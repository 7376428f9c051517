package dev.deadheat.binary;

import dev.deadheat.model.Frame;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.UnaryOperator;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The debug information of one module, as binutils' {@code addr2line} reads it. */
final class Addr2Line implements AutoCloseable {
  static final String UNKNOWN = "??";

  /** An answer has no end mark, so each question is followed by one whose answer is known. */
  private static final String END_ADDRESS = "0xffffffffffffffff";

  private static final int END_LINES = 3;
  private static final Pattern LOCATION =
      Pattern.compile("(.*):(\\d{1,9}|\\?)(?: \\(discriminator \\d+\\))?", Pattern.DOTALL);

  private final String module;
  private final UnaryOperator<String> sources;
  private final LineTool tool;

  /** {@code sources} may replace the recorded path of a source file. */
  Addr2Line(String module, UnaryOperator<String> sources) {
    this.sources = sources;
    this.module = module;
    tool = new LineTool("addr2line", "-a", "-f", "-i", "-C", "-e", module);
  }

  /** Innermost first. Frames may lack a file, and their function may be {@link #UNKNOWN}. */
  List<Frame> frames(long address) {
    List<String> lines =
        tool.ask("0x" + Long.toHexString(address) + "\n" + END_ADDRESS, Addr2Line::isComplete);
    List<Frame> frames = new ArrayList<>();
    for (int index = 1; index + 1 < lines.size() - END_LINES; index += 2) {
      frames.add(frame(lines.get(index), lines.get(index + 1)));
    }
    return frames;
  }

  private static boolean isComplete(List<String> lines) {
    return lines.size() > END_LINES && lines.get(lines.size() - END_LINES).equals(END_ADDRESS);
  }

  private Frame frame(String function, String location) {
    Matcher parts = LOCATION.matcher(location);
    if (!parts.matches()) {
      return new Frame(function, null, 0);
    }
    String file = parts.group(1);
    int line = parts.group(2).equals("?") ? 0 : Integer.parseInt(parts.group(2));
    // A bare name with no line comes from the symbol table, and is often another file's.
    boolean known = !file.equals(UNKNOWN) && (line > 0 || file.startsWith("/"));
    return known ? new Frame(function, locate(file), line) : new Frame(function, null, 0);
  }

  /** A build may record relative paths, as Debian's do. They stay so if the file is not here. */
  private String locate(String file) {
    try {
      Path path = Path.of(sources.apply(file)).normalize();
      if (!path.isAbsolute()) {
        for (Path guess : List.of(Path.of(module).resolveSibling(path), path.toAbsolutePath())) {
          if (Files.exists(guess)) {
            return guess.normalize().toString();
          }
        }
      }
      return path.toString();
    } catch (InvalidPathException e) {
      return file;
    }
  }

  @Override
  public void close() {
    tool.close();
  }
}

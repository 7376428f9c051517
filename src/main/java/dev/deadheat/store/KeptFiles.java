package dev.deadheat.store;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** The files below an --out folder's files/, which move with the folder. */
final class KeptFiles {
  private static final Pattern KEPT =
      Pattern.compile(".*/(files/\\p{XDigit}{16}/[^/]+)", Pattern.DOTALL);

  private KeptFiles() {}

  static boolean isKept(String path) {
    return KEPT.matcher(path).matches();
  }

  /** A command whose kept program is gone takes the copy that has moved with its schedule. */
  static List<String> followMove(List<String> command, Path folderOfSchedule) {
    Matcher kept = KEPT.matcher(command.getFirst());
    if (!kept.matches() || Files.exists(Path.of(command.getFirst()))) {
      return command;
    }
    Path moved = folderOfSchedule.resolveSibling(kept.group(1));
    return Files.exists(moved) ? withProgram(command, moved) : command;
  }

  static List<String> withProgram(List<String> command, Path program) {
    return Stream.concat(Stream.of(program.toString()), command.stream().skip(1)).toList();
  }
}

package dev.deadheat.report;

import dev.deadheat.model.BadInputException;
import dev.deadheat.model.UserText;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Finds the suppression file that ThreadSanitizer's options name. */
public final class TsanOptions {
  private static final String VARIABLE = "TSAN_OPTIONS";
  private static final int DEEPEST_INCLUDE = 4;
  private static final Pattern FLAG =
      Pattern.compile("(?<![^\\s,:])(\\w++)=(?:\"([^\"]*+)\"|'([^']*+)'|([^\\s,:]*+))");

  private TsanOptions() {}

  /**
   * As in ThreadSanitizer, the last one counts, and a file that is not in the directory is looked
   * for beside the program. For a test with a directory of its own, the current one comes last.
   *
   * @throws BadInputException if the file is in none of them
   */
  public static Optional<Path> suppressionFile(
      Map<String, String> environment, Path directory, Path program) {
    return fileIn(environment.getOrDefault(VARIABLE, ""), VARIABLE, directory, program);
  }

  /** The same for a program's own options, whose file counts only if the variable names none. */
  public static Optional<Path> defaultSuppressionFile(
      String defaults, Map<String, String> environment, Path directory, Path program) {
    return lastNamed(environment.getOrDefault(VARIABLE, ""), directory, 0).isPresent()
        ? Optional.empty()
        : fileIn(defaults, "__tsan_default_options", directory, program);
  }

  private static Optional<Path> fileIn(
      String options, String origin, Path directory, Path program) {
    String name = lastNamed(options, directory, 0).orElse("");
    if (name.isEmpty()) {
      return Optional.empty();
    }
    for (Path file :
        List.of(directory.resolve(name), program.resolveSibling(name), Path.of(name))) {
      if (Files.exists(file)) {
        return Optional.of(file);
      }
    }
    throw new BadInputException(
        "%s names the suppression file %s, which does not exist. Mend the path, or take the option out."
            .formatted(origin, name));
  }

  private static Optional<String> lastNamed(String options, Path directory, int depth) {
    Optional<String> last = Optional.empty();
    for (MatchResult flag : FLAG.matcher(options).results().toList()) {
      String value = Stream.of(2, 3, 4).map(flag::group).filter(Objects::nonNull).findAny().get();
      Optional<String> earlier = last;
      if (flag.group(1).equals("suppressions")) {
        last = Optional.of(value);
      } else if (flag.group(1).startsWith("include")
          && depth < DEEPEST_INCLUDE
          && Files.isRegularFile(directory.resolve(value))) {
        String included = UserText.read(directory.resolve(value), "file of TSAN_OPTIONS", 1);
        last = lastNamed(included, directory, depth + 1).or(() -> earlier);
      }
    }
    return last;
  }
}

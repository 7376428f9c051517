package dev.deadheat.runner.process;

import dev.deadheat.binary.elf.ElfFile;
import dev.deadheat.model.BadInputException;
import dev.deadheat.model.launch.Launch;
import dev.deadheat.os.Subprocess;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

/** Works out which program a replay's command comes down to, and which libraries that loads. */
public final class Executable {
  private static final Duration LDD_LIMIT = Duration.ofMinutes(1);
  private static final Pattern LIBRARY = Pattern.compile("=> (/.*) \\(0x\\p{XDigit}+\\)");

  private Executable() {}

  /**
   * The real path of the command's own file or, behind a wrapper, of the program among its words.
   *
   * @param saved the program that the schedule was saved for, which a script may start by itself
   */
  public static String of(Launch launch, String saved) {
    Path first = Path.of(launch.command().getFirst());
    if (!Files.isExecutable(first)) {
      throw new BadInputException(first + " is not executable. Name a program, or use chmod +x.");
    }
    String own = Program.realPath(first.toString(), launch.directory());
    if (own.equals(saved) || !isWrapper(launch)) {
      return own;
    }
    List<String> named =
        launch.command().stream()
            .skip(1)
            .filter(word -> isProgram(word, launch))
            .map(word -> Program.realPath(word, launch.directory()))
            .toList();
    return named.isEmpty() || named.contains(saved) ? saved : named.getFirst();
  }

  /**
   * The command with another program in the place of its own.
   *
   * @throws BadInputException if a wrapper starts a program that the command does not name
   */
  public static List<String> replacedIn(Launch launch, String other) {
    List<String> command = new ArrayList<>(launch.command());
    int place =
        IntStream.range(isWrapper(launch) ? 1 : 0, command.size())
            .filter(index -> isProgram(command.get(index), launch))
            .findFirst()
            .orElseThrow(
                () ->
                    new BadInputException(
                        "the command does not name its program, so another build cannot take its"
                            + " place. Give the program to the script as an argument."));
    command.set(place, other);
    return command;
  }

  private static boolean isProgram(String word, Launch launch) {
    Path file = launch.directory().resolve(word);
    return Files.isExecutable(file) && ElfFile.isElf(file);
  }

  /** What the probe cannot enter, such as a sanitizer's build, can still be replayed natively. */
  private static boolean isWrapper(Launch launch) {
    try {
      return Program.kindOf(launch) == Program.Kind.WRAPPER || Program.isInterpreter(launch);
    } catch (BadInputException _) {
      return false;
    }
  }

  /** Real paths, as the loader finds them in this environment. */
  public static List<String> librariesOf(String program) {
    Path root = Path.of("/");
    String listed =
        Subprocess.run(List.of("ldd", program), root, List.of(), LDD_LIMIT, () -> false).out();
    return LIBRARY
        .matcher(listed)
        .results()
        .map(found -> Program.realPath(found.group(1), root))
        .toList();
  }
}

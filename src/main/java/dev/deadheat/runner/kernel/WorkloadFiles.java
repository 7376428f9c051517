package dev.deadheat.runner.kernel;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.deadheat.binary.elf.ElfFile;
import dev.deadheat.model.BadInputException;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Works out which of the host's files a workload needs: its program and the files among its
 * arguments, the interpreter of each script and every command or file that a script names, and the
 * libraries of them all.
 */
final class WorkloadFiles {
  private static final Pattern SHELL = Pattern.compile("(ba|da|a|k|z)?sh|busybox");
  private static final Pattern COMMENT = Pattern.compile("(?m)(^|\\s)#.*");
  private static final Pattern BETWEEN_WORDS = Pattern.compile("[\\s;|&()<>`'\"={}$,\\[\\]]+");
  private static final Pattern QUOTED = Pattern.compile("\"([^\"\\n]+)\"|'([^'\\n]+)'");
  private static final Pattern LIBRARY =
      Pattern.compile("(?m)(?:=> |^\\t)(/.*) \\(0x\\p{XDigit}+\\)$");
  private static final Pattern MISSING = Pattern.compile("(\\S+) => not found");
  private static final Pattern GUESTS_OWN =
      Pattern.compile("/(dev(?!/shm/)|proc|sys)/.*", Pattern.DOTALL);

  /** Only the start of a longer script is searched for names. */
  private static final int SCRIPT_BYTES = 1 << 20;

  private final Path directory;
  private final Set<Path> files = new LinkedHashSet<>();
  private final Set<String> words = new LinkedHashSet<>();
  private final List<Path> binaries = new ArrayList<>();

  private WorkloadFiles(Path directory) {
    this.directory = directory;
  }

  static Set<Path> of(List<String> command, Path directory) {
    WorkloadFiles found = new WorkloadFiles(directory);
    Path program = Path.of(command.getFirst());
    found.addProgram(program);
    boolean isShell = SHELL.matcher(String.valueOf(program.getFileName())).matches();
    for (String argument : command.subList(1, command.size())) {
      Optional<Path> file = fileAt(directory, argument);
      if (file.isPresent() && isShell) {
        found.addProgram(file.get());
      } else {
        // A wrapper such as taskset, or a shell's -c, names more programs.
        found.addWord(argument, directory);
        found.addNamedIn(argument, directory);
      }
    }
    found.files.addAll(librariesOf(found.binaries));
    return found.files;
  }

  /** As the loader names them, itself and its cache included. */
  static Set<Path> librariesOf(List<Path> binaries) {
    Set<Path> found = new LinkedHashSet<>();
    String listing = HostCommands.run("ldd", binaries.stream().map(Path::toString).toList()).out();
    for (Matcher library = LIBRARY.matcher(listing); library.find(); ) {
      Path file = Path.of(library.group(1));
      found.add(file);
      if (file.endsWith("libc.so.6")) {
        // pthread_exit and pthread_cancel load it.
        found.add(file.resolveSibling("libgcc_s.so.1"));
        found.add(Path.of("/etc/ld.so.cache"));
      }
    }
    Matcher missing = MISSING.matcher(listing);
    if (missing.find()) {
      throw new BadInputException(
          "the workload needs "
              + missing.group(1)
              + ", which is not found. Install it, or set LD_LIBRARY_PATH to its folder.");
    }
    found.removeIf(file -> !Files.isReadable(file));
    return found;
  }

  private void addProgram(Path file) {
    if (!files.add(file)) {
      return;
    }
    if (ElfFile.isElf(file)) {
      binaries.add(file);
      addLanguage(file);
      return;
    }
    String script = start(file);
    String first = script.lines().findFirst().orElse("");
    if (script.startsWith("\ufeff") || script.startsWith(first + "\r")) {
      throw new BadInputException(
          file
              + " has Windows line ends or a byte order mark, so Linux cannot start it. Convert it"
              + " with dos2unix.");
    }
    String[] interpreter =
        (first.startsWith("#!") ? first.substring(2) : "/bin/sh").strip().split("\\s+", -1);
    addProgram(
        fileAt(directory, interpreter[0])
            .orElseThrow(
                () ->
                    new BadInputException(
                        "cannot find %s, the interpreter of %s. Install it, or mend the first line."
                            .formatted(interpreter[0], file))));
    Path folder = file.resolveSibling("");
    Stream.of(interpreter).skip(1).forEach(word -> addWord(word, folder));
    addNamedIn(COMMENT.matcher(script).replaceAll(" "), folder);
  }

  private void addNamedIn(String text, Path folder) {
    BETWEEN_WORDS.splitAsStream(text).forEach(word -> addWord(word, folder));
    QUOTED
        .matcher(text)
        .results()
        .forEach(quoted -> addWord(text.substring(quoted.start() + 1, quoted.end() - 1), folder));
  }

  /** In {@code "$(dirname "$0")/helper"}, a word that starts with a slash is beside the script. */
  private void addWord(String word, Path folder) {
    if (word.isEmpty() || !words.add(folder + "\0" + word)) {
      return;
    }
    Stream.of(fileAt(directory, word), fileAt(folder, "./" + word), HostCommands.find(word))
        .flatMap(Optional::stream)
        .forEach(
            file -> {
              if (ElfFile.isElf(file) || start(file).startsWith("#!") || word.endsWith(".sh")) {
                addProgram(file);
              } else {
                files.add(file);
              }
            });
  }

  /** Python and Perl do not start without their own modules. */
  private void addLanguage(Path interpreter) {
    String name = String.valueOf(interpreter.getFileName());
    List<String> question;
    if (name.matches("python[\\d.]*")) {
      question = List.of("-Ic", "import sysconfig; print(sysconfig.get_path('stdlib'))");
    } else if (name.matches("perl[\\d.]*")) {
      question = List.of("-le", "print for grep m{/perl(-base|/)|core_perl}, @INC");
    } else {
      return;
    }
    HostCommands.run(interpreter.toString(), question)
        .out()
        .lines()
        .map(Path::of)
        .filter(Files::isDirectory)
        .forEach(this::addTree);
  }

  private void addTree(Path folder) {
    try (Stream<Path> tree = Files.walk(folder.resolve("."))) {
      tree.filter(Files::isRegularFile)
          .filter(file -> !file.toString().matches(".*(/(test|site-packages)/.*|\\.(a|pod|h))"))
          .forEach(
              file -> {
                if (files.add(file) && file.toString().endsWith(".so")) {
                  binaries.add(file);
                }
              });
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static Optional<Path> fileAt(Path folder, String name) {
    try {
      Path file = folder.resolve(name);
      return Files.isRegularFile(file)
              && Files.isReadable(file)
              && !GUESTS_OWN.matcher(file.normalize().toString()).matches()
              && !GUESTS_OWN.matcher(file.toRealPath().toString()).matches()
          ? Optional.of(file)
          : Optional.empty();
    } catch (InvalidPathException | IOException _) {
      return Optional.empty();
    }
  }

  private static String start(Path file) {
    try (InputStream in = Files.newInputStream(file)) {
      return new String(in.readNBytes(SCRIPT_BYTES), UTF_8);
    } catch (IOException e) {
      throw new BadInputException(file + " cannot be read. Check its permissions.", e);
    }
  }
}

package dev.deadheat.runner.process;

import dev.deadheat.binary.elf.ElfFile;
import dev.deadheat.model.BadInputException;
import dev.deadheat.model.launch.BuildTools;
import dev.deadheat.model.launch.Launch;
import dev.deadheat.model.run.LoadedModule;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Finds the file that a command names, and checks that Deadheat can run it. */
public final class Program {
  public enum Kind {
    /** Built with the wrappers. */
    SOURCE_BUILD,
    PREBUILT,
    /** A script, or a program such as env whose arguments name another. */
    WRAPPER
  }

  static final String PROBE = "libdeadheat.so";

  static final String JIT_RUNTIME =
      "a runtime that compiles code as it runs, whose accesses Deadheat cannot see. Call the native"
          + " code that you suspect from a small C or C++ program, and hunt that.";

  private static final Pattern SANITIZER = Pattern.compile("__([atm]san|hwasan)_init\\x00");
  private static final Pattern BUILT_IN_JIT =
      Pattern.compile("\\x00(_ZN2v87Isolate|luaJIT_version|mono_jit_init)");
  private static final int SETUID_OR_SETGID = 06000;

  private Program() {}

  /** The absolute path of the command's first word, as a shell would find it. */
  public static Path locate(String word, Path directory) {
    Path local = find(word, directory).orElse(directory.resolve(word));
    if (!Files.exists(local)) {
      throw new BadInputException("cannot find the program " + word + ". Check its path.");
    }
    if (!Files.isRegularFile(local)) {
      throw new BadInputException(word + " is not a file. Name a program, or a C or C++ file.");
    }
    Path folder = local.getParent();
    // Only "." can go: ".." after a symbolic link does not mean the folder before it.
    return folder != null && folder.normalize().equals(directory) && !word.contains("..")
        ? local.normalize()
        : local;
  }

  public static String realPath(String name, Path directory) {
    try {
      return directory.resolve(name).toRealPath().toString();
    } catch (IOException e) {
      throw new BadInputException("cannot find the module " + name + ". Check its path.", e);
    }
  }

  /** The same, with no complaint. */
  public static Optional<Path> find(String word, Path directory) {
    Stream<Path> onPath =
        Stream.of(System.getenv().getOrDefault("PATH", "").split(":", -1))
            .filter(_ -> !word.contains("/"))
            .map(folder -> directory.resolve(folder).resolve(word))
            .filter(Files::isExecutable);
    return Stream.concat(Stream.of(directory.resolve(word)), onPath)
        .filter(Files::isRegularFile)
        .findFirst();
  }

  /**
   * Looks at the command's file.
   *
   * @throws BadInputException if Deadheat cannot run it
   */
  public static Kind kindOf(List<String> command, Path directory) {
    Path file = Path.of(command.getFirst());
    ElfFile elf = ElfFile.isElf(file) ? ElfFile.open(file) : null;
    if (elf != null && !elf.isProgram()) {
      throw new BadInputException(
          file + " is a library or an object file. Name a program that uses it.");
    }
    if (!Files.isExecutable(file)) {
      throw new BadInputException(
          file + " is not executable. Name a program or a C or C++ file, or use chmod +x.");
    }
    if (elf == null) {
      return Kind.WRAPPER;
    }
    if (hasProbe(elf)) {
      return Kind.SOURCE_BUILD;
    }
    Optional<String> objection = objection(file, elf);
    if (objection.isPresent()) {
      throw new BadInputException(file + " " + objection.get());
    }
    boolean startsAnother =
        elf.importedSymbols().stream()
            .anyMatch(name -> name.startsWith("exec") || name.startsWith("posix_spawn"));
    boolean namesAnother =
        command.stream().skip(1).anyMatch(word -> mayNameProgram(word, directory));
    return startsAnother && namesAnother ? Kind.WRAPPER : Kind.PREBUILT;
  }

  /** The same, but a test runner such as cargo is a wrapper whatever its arguments. */
  static Kind kindOf(Launch launch) {
    Kind kind = kindOf(launch.command(), launch.directory());
    return kind == Kind.PREBUILT && BuildTools.isTestRunner(launch) ? Kind.WRAPPER : kind;
  }

  static boolean isInterpreter(Launch launch) {
    return LoadedModule.isOfInterpreter(realPath(launch.command().getFirst(), launch.directory()));
  }

  /** Given no file, libFuzzer's own main would make up inputs, and never end. */
  static void checkTakesInput(Launch launch) {
    Path file = Path.of(launch.command().getFirst());
    if (!launch.namesInput()
        && ElfFile.open(file).importedSymbols().stream()
            .anyMatch(name -> name.startsWith("LLVMFuzzerCustom"))) {
      throw new BadInputException(
          file
              + " has libFuzzer linked in, which reads no standard input. Build its harness with"
              + " deadheat-cc, or give it the arguments -handle_segv=0 -handle_abrt=0"
              + " -rss_limit_mb=0 @@.");
    }
  }

  static boolean hasProbe(ElfFile elf) {
    return elf.needed().stream().anyMatch(name -> name.endsWith(PROBE));
  }

  /** A shell's -c takes a whole command, and a script that it is given need not be executable. */
  private static boolean mayNameProgram(String word, Path directory) {
    return !word.startsWith("-")
        && (word.contains(" ")
            || word.endsWith(".sh")
            || find(word, directory).filter(Files::isExecutable).isPresent());
  }

  private static Optional<String> objection(Path file, ElfFile elf) {
    if (elf.hasSection(".go.buildinfo") || elf.hasSection(".gopclntab")) {
      return Optional.of(
          "is a Go program, whose runtime has threads and stacks of its own. Use go build -race.");
    }
    if (elf.isStatic()) {
      return Optional.of(
          "is linked statically, so the probe cannot be loaded into it. Link it dynamically.");
    }
    if (isSetuid(file)) {
      return Optional.of(
          "is setuid or setgid, so the loader ignores the probe. Hunt a copy made with cp.");
    }
    String names = elf.textOf(".dynstr");
    if (SANITIZER.matcher(names).find()) {
      return Optional.of(
          "was built with another sanitizer, whose runtime cannot share a process with the probe."
              + " Build it without -fsanitize.");
    }
    if (BUILT_IN_JIT.matcher(names).find()) {
      return Optional.of("is " + JIT_RUNTIME);
    }
    return Optional.empty();
  }

  /** Or setgid. */
  public static boolean isSetuid(Path file) {
    try {
      return ((Integer) Files.getAttribute(file, "unix:mode") & SETUID_OR_SETGID) != 0;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}

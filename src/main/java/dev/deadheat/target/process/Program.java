package dev.deadheat.target.process;

import dev.deadheat.binary.ElfFile;
import dev.deadheat.model.BadInputException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/** Finds the file that a command names, and checks that Deadheat can run it. */
public final class Program {
  private static final String PROBE = "libdeadheat.so";

  private Program() {}

  /** The absolute path of the command's first word, as a shell would find it. */
  public static Path locate(String word, Path directory) {
    Path local = directory.resolve(word);
    if (!word.contains("/") && !Files.isRegularFile(local)) {
      for (String folder : System.getenv().getOrDefault("PATH", "").split(":", -1)) {
        Path candidate = directory.resolve(folder).resolve(word);
        if (Files.isRegularFile(candidate) && Files.isExecutable(candidate)) {
          return candidate;
        }
      }
    }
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

  /**
   * Whether the command's own file has the probe. If not, it must be a wrapper that starts one.
   *
   * @throws BadInputException if it can be neither
   */
  public static boolean hasProbe(List<String> command) {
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
    boolean hasProbe = elf != null && elf.needed().stream().anyMatch(name -> name.endsWith(PROBE));
    if (elf != null && !hasProbe && command.size() == 1) {
      throw new BadInputException(withoutProbe(file.toString()));
    }
    return hasProbe;
  }

  static String withoutProbe(String program) {
    return program
        + " was not built with deadheat-cc or deadheat-c++, and starts no program that was."
        + " Compile and link with one of them.";
  }
}

package dev.deadheat.store;

import dev.deadheat.model.BadInputException;
import dev.deadheat.model.run.Input;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.stream.Stream;

/** Reads the first inputs of a hunt, by the conventions of AFL++. */
public final class InputFolder {
  static final int MOST_FILES = 200_000;
  static final long MOST_BYTES = 256L << 20;

  /** Beside its queue, an instance of afl-fuzz keeps at least one of these. */
  private static final List<String> MARKS_OF_AFL =
      List.of("fuzzer_stats", "fuzzer_setup", "plot_data", "fuzz_bitmap", "queue/.state");

  private final Path root;
  private final Set<Input> inputs = new LinkedHashSet<>();
  private final Set<Path> visited = new HashSet<>();
  private int files;
  private long bytes;

  private InputFolder(Path root) {
    this.root = root;
  }

  /**
   * The different inputs in a folder and below it, in the order of their names; or one file's.
   *
   * @throws BadInputException if there is none, or too much
   */
  public static List<Input> read(Path folder) {
    if (!Files.exists(folder)) {
      throw new BadInputException("cannot find the inputs folder " + folder + ". Check its path.");
    }
    InputFolder reader = new InputFolder(folder);
    reader.visit(folder);
    if (reader.inputs.isEmpty()) {
      throw new BadInputException(
          ("the inputs folder %s holds no input. Put in at least one file that the program accepts;"
               + " empty files, README.txt and folders whose names begin with a dot do not count.")
              .formatted(folder));
    }
    return List.copyOf(reader.inputs);
  }

  private void visit(Path path) {
    try {
      if (Files.isRegularFile(path)) {
        add(path);
      } else if (Files.isDirectory(path) && visited.add(path.toRealPath())) {
        entriesOf(path).forEach(this::visit);
      }
    } catch (IOException e) {
      throw new BadInputException(
          "cannot read the input " + path + ". Make it readable, or move it away.", e);
    }
  }

  private static List<Path> entriesOf(Path folder) throws IOException {
    if (Files.isDirectory(folder.resolve("queue"))
        && MARKS_OF_AFL.stream().anyMatch(mark -> Files.exists(folder.resolve(mark)))) {
      return List.of(folder.resolve("queue"), folder.resolve("crashes"));
    }
    try (Stream<Path> entries = Files.list(folder)) {
      return entries.filter(entry -> !isSkipped(entry)).sorted().toList();
    }
  }

  private static boolean isSkipped(Path entry) {
    String name = String.valueOf(entry.getFileName());
    return name.equals("README.txt") || (name.startsWith(".") && Files.isDirectory(entry));
  }

  private void add(Path file) throws IOException {
    long size = Files.size(file);
    if (size > Input.MOST_BYTES) {
      throw new BadInputException(
          "the input %s is larger than %d MB, which is the limit. Shorten it, or move it away."
              .formatted(file, Input.MOST_BYTES >> 20));
    }
    if (size > 0 && inputs.add(new Input(Files.readAllBytes(file)))) {
      bytes += size;
    }
    if (++files > MOST_FILES || bytes > MOST_BYTES) {
      throw new BadInputException(
          String.format(
              Locale.ROOT,
              "the inputs folder %s holds more than %,d files or %d MB, which is the limit. Thin it"
                  + " out, for instance with afl-cmin.",
              root,
              MOST_FILES,
              MOST_BYTES >> 20));
    }
  }
}

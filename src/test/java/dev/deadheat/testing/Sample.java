package dev.deadheat.testing;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * A program that carries its expected result: {@code // expect:} names the effects, {@code // RACE}
 * marks the racing lines, {@code // flags:} gives what its build needs, {@code // status:} the one
 * with which it passes, {@code // order:} that it needs none, and {@code // runs:} a smaller budget
 * if its runs are slow. {@code // steps:} is the most that its story may have, and {@code // STEP}
 * marks the lines that it must show. {@code // WEAK} marks the atomics of its fix, each with the
 * order that it needs, and {@code // x86:} says that x86 can show the fault.
 */
public record Sample(Path source) {
  public static final Path PROGRAMS = Shell.HOME.resolve("src/test/resources/programs");

  public static Sample named(String path) {
    return new Sample(PROGRAMS.resolve(path));
  }

  public static List<Sample> in(Path folder) throws IOException {
    try (Stream<Path> files = Files.list(folder)) {
      return files.filter(Files::isRegularFile).sorted().map(Sample::new).toList();
    }
  }

  public Optional<String> header(String name) {
    String prefix = "// " + name + ": ";
    return lines().stream()
        .filter(line -> line.startsWith(prefix))
        .map(line -> line.substring(prefix.length()))
        .findFirst();
  }

  public List<String> expected() {
    return List.of(header("expect").orElseThrow().split(", ", -1));
  }

  public List<Integer> racyLines() {
    return linesMarked("RACE");
  }

  public List<Integer> storyLines() {
    return linesMarked("STEP");
  }

  /** Each as its line and the order that it needs, such as {@code 12 release}. */
  public List<String> weakOrders() {
    List<String> lines = lines();
    return IntStream.rangeClosed(1, lines.size())
        .filter(number -> lines.get(number - 1).contains("// WEAK "))
        .mapToObj(number -> number + lines.get(number - 1).replaceFirst(".*// WEAK", ""))
        .toList();
  }

  private List<Integer> linesMarked(String mark) {
    List<String> lines = lines();
    return IntStream.rangeClosed(1, lines.size())
        .filter(number -> lines.get(number - 1).endsWith("// " + mark))
        .boxed()
        .toList();
  }

  public boolean isCxx() {
    return source.toString().endsWith(".cpp");
  }

  /** Builds it with the wrappers as {@code program} in the shell's directory. */
  public Path build(Shell shell, String... more) {
    return buildWith(isCxx() ? Shell.CXX : Shell.CC, shell, more);
  }

  public Path buildWith(Object compiler, Shell shell, String... more) {
    Path program = shell.directory().resolve("program");
    List<String> flags =
        header("flags").map(text -> List.of(text.split(" ", -1))).orElse(List.of());
    shell.run(compiler, "-O1", "-g", "-pthread", source, flags, more, "-o", program).expect(0);
    return program;
  }

  private List<String> lines() {
    try {
      return Files.readAllLines(source);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  @Override
  public String toString() {
    return source.getFileName().toString();
  }
}

package dev.deadheat.runner.process;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.deadheat.model.BadInputException;
import dev.deadheat.model.launch.Guest;
import dev.deadheat.os.Environment;
import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Builds a program from one C or C++ file. */
public final class SourceBuild {
  private static final Pattern SOURCE =
      Pattern.compile("(.+)\\.(c|cc|cpp|cxx|c\\+\\+|C)", Pattern.DOTALL);

  private SourceBuild() {}

  public static boolean isSource(Path file) {
    return SOURCE.matcher(String.valueOf(file.getFileName())).matches();
  }

  /**
   * Builds without optimisation, so that every access in the source is one in the program.
   *
   * @throws BadInputException with the compiler's messages, if it fails
   */
  public static Path build(Path source, Path scratch) {
    String bin = System.getProperty("deadheat.home") + "/bin/";
    return build(source, scratch, bin + "deadheat-cc", bin + "deadheat-c++");
  }

  /** The same, but the workload of a guest gets no hooks. */
  public static Path buildFor(@Nullable Guest guest, Path source, Path scratch) {
    return guest == null ? build(source, scratch) : build(source, scratch, "gcc", "g++");
  }

  private static Path build(Path source, Path scratch, String forC, String forCpp) {
    String name = String.valueOf(source.getFileName());
    String compiler = name.endsWith(".c") ? forC : forCpp;
    try {
      Path program =
          Files.createDirectory(scratch.resolve("build"))
              .resolve(name.substring(0, name.lastIndexOf('.')));
      Process process =
          Environment.asUser(
                  List.of(
                      compiler,
                      "-g",
                      "-pthread",
                      source.toString(),
                      "-lm",
                      "-o",
                      program.toString()))
              .redirectInput(new File("/dev/null"))
              .redirectErrorStream(true)
              .start();
      String messages = new String(process.getInputStream().readAllBytes(), UTF_8);
      if (process.onExit().join().exitValue() != 0) {
        throw new BadInputException(
            "%s does not compile. Mend it, or build it with %s and the flags that it needs.\n%s"
                .formatted(name, Path.of(compiler).getFileName(), messages.strip()));
      }
      return program;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}

package dev.deadheat.runner.process;

import dev.deadheat.model.BadInputException;
import dev.deadheat.model.Supervisor;
import dev.deadheat.model.launch.Guest;
import dev.deadheat.model.launch.VariableChange;
import dev.deadheat.os.Subprocess;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Builds a program from one C or C++ file. */
public final class SourceBuild {
  private static final Pattern SOURCE =
      Pattern.compile("(.+)\\.(c|cc|cpp|cxx|c\\+\\+|C)", Pattern.DOTALL);
  private static final Duration LIMIT = Duration.ofHours(1);

  private SourceBuild() {}

  public static boolean isSource(Path file) {
    return SOURCE.matcher(String.valueOf(file.getFileName())).matches();
  }

  /**
   * Builds without optimisation, so that every access in the source is one in the program. The
   * workload of a guest gets no hooks.
   *
   * @throws BadInputException with the compiler's messages, if it fails
   */
  public static Path build(
      Path source, @Nullable Guest guest, Path directory, Path scratch, Supervisor supervisor) {
    String name = String.valueOf(source.getFileName());
    String compiler = compiler(name.endsWith(".c"), guest == null);
    Path program = scratch.resolve("build", name.substring(0, name.lastIndexOf('.')));
    try {
      Files.createDirectory(scratch.resolve("build"));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    Subprocess build =
        Subprocess.run(
            List.of(compiler, "-g", "-pthread", source.toString(), "-lm", "-o", program.toString()),
            directory,
            // A compiler that is killed leaves its temporary files.
            List.of(VariableChange.setting("TMPDIR", scratch.toString())),
            LIMIT,
            supervisor::mustStop);
    if (build.status() == 0) {
      return program;
    }
    throw supervisor.mustStopSoon()
        ? supervisor.stoppedIn("the build of " + name)
        : new BadInputException(
            "%s does not compile. Mend it, or build it with %s and the flags that it needs.\n%s"
                .formatted(
                    name, Path.of(compiler).getFileName(), (build.out() + build.err()).strip()));
  }

  private static String compiler(boolean isC, boolean hasHooks) {
    return hasHooks
        ? System.getProperty("deadheat.home") + (isC ? "/bin/deadheat-cc" : "/bin/deadheat-c++")
        : isC ? "gcc" : "g++";
  }
}

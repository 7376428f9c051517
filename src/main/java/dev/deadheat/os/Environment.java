package dev.deadheat.os;

import dev.deadheat.model.launch.Launch;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;

/** The environment of the programs that Deadheat starts. */
public final class Environment {
  /** bin/deadheat sets LC_ALL for the JVM, and keeps the user's value here. */
  private static final String USER_LOCALE = "DEADHEAT_USER_LC_ALL";

  /** OpenMP runtimes otherwise spin, with no hook, for up to 200 ms before each sleep. */
  private static final Map<String, String> NO_SPINNING =
      Map.of("GOMP_SPINCOUNT", "0", "OMP_WAIT_POLICY", "passive", "KMP_BLOCKTIME", "0");

  private Environment() {}

  /** A process that sees the environment as the user left it. */
  public static ProcessBuilder asUser(List<String> command) {
    ProcessBuilder builder = new ProcessBuilder(command);
    Map<String, String> variables = builder.environment();
    String locale = variables.remove(USER_LOCALE);
    if (locale != null) {
      variables.compute("LC_ALL", (_, _) -> locale.isEmpty() ? null : locale);
    }
    return builder;
  }

  /** The user's variables, as the launch's test changes them. */
  public static Map<String, String> of(Launch launch) {
    Map<String, String> variables = asUser(launch.command()).environment();
    launch.test().environment().forEach(change -> change.applyTo(variables));
    return variables;
  }

  public static ProcessBuilder forRun(List<String> command, Launch launch, Path temporaryFolder) {
    ProcessBuilder builder = asUser(command).directory(launch.directory().toFile());
    NO_SPINNING.forEach(builder.environment()::putIfAbsent);
    // To print a backtrace, Rust reads its debug information: a million steps that tell nothing
    // new.
    builder.environment().put("RUST_BACKTRACE", "0");
    builder.environment().put("TMPDIR", temporaryFolder.toString());
    launch.test().environment().forEach(change -> change.applyTo(builder.environment()));
    return builder;
  }
}

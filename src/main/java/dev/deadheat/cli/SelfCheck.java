package dev.deadheat.cli;

import dev.deadheat.model.BadInputException;
import dev.deadheat.model.launch.VariableChange;
import dev.deadheat.os.Subprocess;
import dev.deadheat.os.UserCache;
import dev.deadheat.runner.gdb.Gdb;
import dev.deadheat.store.SavedReport;
import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Runs Deadheat's own commands on its examples, as a user would. */
final class SelfCheck {
  enum State {
    OK,
    /** What it needs is not installed, or has failed above. */
    MISSING,
    FAILED
  }

  /** {@code advice} says what went wrong, and how to mend it. */
  record Result(State state, String name, String feature, String advice) {}

  private record Feature(String name, String text) {
    Result is(State state, String advice) {
      return new Result(state, name, text, advice);
    }
  }

  private static final Duration LIMIT = Duration.ofMinutes(5);
  private static final String NOEXEC_REMEDY =
      "See that TMPDIR, /dev/shm and ~/.cache can be written and are not mounted noexec.";

  private final Path home;
  private final Path scratch;
  private final @Nullable Path kernel;
  private @Nullable Path schedule;

  /** {@code kernel} is null for one that is installed. */
  SelfCheck(Path home, Path scratch, @Nullable Path kernel) {
    this.kernel = kernel;
    this.home = home;
    this.scratch = scratch;
  }

  /** In order: a replay takes the schedule of an earlier hunt. */
  List<Supplier<Result>> trials() {
    return List.of(
        () -> compiled("compiled", "null_after_check.c", "DEADHEAT_CC", "gcc", "gcc libc6-dev"),
        () -> compiled("c++", "lock_order.cpp", "DEADHEAT_CXX", "g++", "g++"),
        this::patched,
        this::nativeReplay,
        this::debugger,
        this::ctest,
        this::kernel);
  }

  private Result compiled(
      String name, String example, String variable, String usual, String packages) {
    String named = System.getenv().getOrDefault(variable, "");
    String compiler = named.isEmpty() ? usual : named;
    Feature feature = new Feature(name, "hunts of programs built with " + compiler);
    if (named.isEmpty() && !isPresent(usual)) {
      return feature.is(
          State.MISSING,
          "Install it (apt-get install " + packages + "), or name clang in " + variable + ".");
    }
    Subprocess hunt = hunt(name, home.resolve("examples").resolve(example));
    if (hunt.status() == Main.FOUND && !hunt.out().contains(example + ":")) {
      return feature.is(
          State.FAILED,
          "Its findings have no source lines. Install addr2line (apt-get install binutils).");
    }
    return judged(
        feature,
        hunt,
        "The compiler needs its headers (apt-get install " + packages + "). " + NOEXEC_REMEDY);
  }

  private Result patched() {
    Subprocess hunt = hunt("patched", home.resolve("target/probe/prebuilt-example"));
    if (hunt.status() == Main.FOUND) {
      SavedReport report = SavedReport.read(scratch.resolve("patched"));
      schedule = report.schedulePath(report.result().findings().getFirst().id());
    }
    return judged(
        new Feature("patched", "hunts of prebuilt and stripped programs"), hunt, NOEXEC_REMEDY);
  }

  private Result nativeReplay() {
    return replayed(
        new Feature("ptrace", "replay --native"),
        Gdb.ATTACH_REMEDY + " A seccomp profile must allow it too.",
        "--native");
  }

  private Result debugger() {
    Feature feature = new Feature("gdb", "replay --gdb and --core");
    try {
      Gdb.find();
    } catch (BadInputException absent) {
      return feature.is(State.MISSING, String.valueOf(absent.getMessage()));
    }
    return replayed(feature, Gdb.ATTACH_REMEDY, "--core=core");
  }

  private Result ctest() {
    Feature feature = new Feature("ctest", "deadheat ctest");
    if (!isPresent("ctest")) {
      return feature.is(State.MISSING, "Install CMake (apt-get install cmake).");
    }
    try {
      Files.writeString(
          scratch.resolve("CTestTestfile.cmake"),
          "add_test(example [==[" + home.resolve("target/probe/prebuilt-example") + "]==])\n");
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return judged(
        feature,
        deadheat("ctest", "--runs", "30", "--out", "ctest", "."),
        "It needs CMake 3.14 or later, and the hunts above.");
  }

  /** No kernel has a fault on demand, so a guest that boots and ends a traced run must do. */
  private Result kernel() {
    Feature feature = new Feature("kernel", "hunts with --kernel");
    if (System.getenv().getOrDefault("DEADHEAT_QEMU", "").isBlank()
        && !isPresent("qemu-system-x86_64")) {
      return feature.is(
          State.MISSING,
          "Install QEMU (apt-get install qemu-system-x86), or set DEADHEAT_QEMU to its path.");
    }
    Path image = kernel != null ? kernel.toAbsolutePath() : installedKernel().orElse(null);
    if (image == null) {
      return feature.is(
          State.MISSING,
          "QEMU is there, but /boot has no readable kernel to try it with. Name one: deadheat"
              + " doctor --kernel FILE.");
    }
    Subprocess hunt =
        deadheat(
            "hunt",
            "--kernel",
            image.toString(),
            "--trace",
            "pipe_*",
            "--runs",
            "1",
            "--out",
            "kernel",
            "/bin/true");
    boolean hasRun =
        (hunt.status() == Main.NOTHING_FOUND || hunt.status() == Main.FOUND)
            && SavedReport.read(scratch.resolve("kernel")).result().coverage().completeRuns() > 0;
    Feature booted = new Feature("kernel", feature.text() + " " + image);
    return hasRun
        ? booted.is(State.OK, "")
        : booted.is(
            State.FAILED,
            hunt.lastWords()
                + "\n"
                + "It needs QEMU 7.2 or later with plugins, and an x86-64 kernel. Try another:"
                + " deadheat doctor --kernel FILE.");
  }

  /** The system's, or else the one that scripts/test has unpacked. */
  private static Optional<Path> installedKernel() {
    return Stream.concat(
            Stream.of(Path.of("/boot")),
            UserCache.folder("").map(cache -> cache.resolve("kernel/boot")).stream())
        .flatMap(
            folder ->
                Stream.ofNullable(folder.toFile().listFiles())
                    .flatMap(Stream::of)
                    .sorted(Comparator.reverseOrder()))
        .filter(file -> file.getName().startsWith("vmlinuz-") && file.canRead())
        .map(File::toPath)
        .findFirst();
  }

  private Result replayed(Feature feature, String remedy, String option) {
    return schedule == null
        ? feature.is(State.MISSING, "It was not tried. Mend the hunts of prebuilt programs first.")
        : judged(feature, deadheat("replay", schedule.toString(), option), remedy);
  }

  private static Result judged(Feature feature, Subprocess subprocess, String remedy) {
    return subprocess.status() == Main.FOUND
        ? feature.is(State.OK, "")
        : feature.is(
            State.FAILED,
            "The example's fault did not show (status %d):\n%s\n%s"
                .formatted(subprocess.status(), subprocess.lastWords(), remedy));
  }

  private boolean isPresent(String program) {
    return Subprocess.run(
                List.of(program, "--version"), scratch, List.of(), LIMIT, Interruption::hasHappened)
            .status()
        != Subprocess.NOT_STARTED;
  }

  private Subprocess hunt(String out, Path program) {
    return deadheat("reproduce", "--runs", "200", "--out", out, program.toString());
  }

  /** The user's suppressions could hide the example's fault. */
  private Subprocess deadheat(String... arguments) {
    List<String> command =
        Stream.concat(Stream.of(home.resolve("bin/deadheat").toString()), Stream.of(arguments))
            .toList();
    return Subprocess.run(
        command,
        scratch,
        List.of(new VariableChange("TSAN_OPTIONS", VariableChange.Operation.UNSET, "")),
        LIMIT,
        Interruption::hasHappened);
  }
}

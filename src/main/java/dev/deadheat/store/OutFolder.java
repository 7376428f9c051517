package dev.deadheat.store;

import static java.util.Objects.requireNonNull;

import dev.deadheat.model.BadInputException;
import dev.deadheat.model.Finding;
import dev.deadheat.model.Fingerprints;
import dev.deadheat.model.HuntResult;
import dev.deadheat.model.Launch;
import dev.deadheat.model.LoadedModule;
import dev.deadheat.model.Schedule;
import dev.deadheat.model.World;
import java.io.IOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ThreadLocalRandom;
import java.util.stream.Stream;

/** The folder that --out names. Only report.json is ever replaced, and only if it is Deadheat's. */
public final class OutFolder {
  private static final String REPORT = "report.json";

  private final Path shown;
  private final Path path;

  private OutFolder(Path shown, Path path) {
    this.shown = shown;
    this.path = path;
  }

  /**
   * Creates the folder if need be.
   *
   * @throws BadInputException if the results could not be written there
   */
  public static OutFolder open(Path folder) {
    try {
      Files.createDirectories(folder);
      Files.delete(Files.createFile(temporaryIn(folder)));
      Path report = folder.resolve(REPORT);
      if (Files.exists(report, LinkOption.NOFOLLOW_LINKS) && !ReportFile.isReport(report)) {
        throw new BadInputException(
            report
                + " is not a report of Deadheat's, and would be replaced. Move it, or choose"
                + " another --out.");
      }
      return new OutFolder(folder, folder.toRealPath());
    } catch (IOException e) {
      throw unwritable(folder, e);
    }
  }

  /** The path of a file in here as the user would type it. */
  public Path shown(Path relative) {
    return shown.resolve(relative);
  }

  public Path report() {
    return shown.resolve(REPORT);
  }

  /** Copies a file that schedules will need, under a name that its content decides. */
  public Path keep(Path file) {
    try {
      Path folder =
          path.resolve(
              "files",
              Fingerprints.of(file).orElseThrow(() -> new NoSuchFileException(file.toString())));
      Path kept = Files.createDirectories(folder).resolve(requireNonNull(file.getFileName()));
      if (!Files.exists(kept)) {
        Files.move(Files.copy(file, temporaryIn(folder)), kept, StandardCopyOption.ATOMIC_MOVE);
      }
      return kept;
    } catch (IOException e) {
      throw unwritable(shown, e);
    }
  }

  /** Writes the schedules and then the report. Returns each schedule's path in here, by id. */
  public Map<String, Path> save(
      HuntResult result, Launch launch, World world, List<LoadedModule> modules) {
    Map<String, String> fingerprints = new LinkedHashMap<>();
    for (LoadedModule module : modules) {
      // The program itself counts even if only its libraries are patched.
      if (module.isInstrumented() || fingerprints.isEmpty()) {
        fingerprints.put(module.path(), Fingerprints.of(Path.of(module.path())).orElse(""));
      }
    }
    try {
      Map<String, Path> schedules = new HashMap<>();
      for (Finding finding :
          Stream.concat(result.findings().stream(), result.timingAssumptions().stream()).toList()) {
        String summary = finding.effect().label() + ": " + finding.summary();
        Schedule schedule = new Schedule(summary, launch, world, fingerprints, finding.replay());
        schedules.put(finding.id(), path.relativize(add(finding.id(), schedule)));
      }
      write(
          path.resolve(REPORT),
          ReportFile.encode(result, launch.command(), world.entropy(), schedules));
      return schedules;
    } catch (IOException e) {
      throw unwritable(shown, e);
    }
  }

  /** Returns the schedule's path in here. */
  Path addSchedule(String id, Schedule schedule) throws IOException {
    return path.relativize(add(id, schedule));
  }

  void replaceReport(byte[] content) throws IOException {
    write(path.resolve(REPORT), content);
  }

  private Path add(String id, Schedule schedule) throws IOException {
    Path folder = path.resolve(id);
    for (int number = 2;
        Files.exists(folder, LinkOption.NOFOLLOW_LINKS) && !Files.isDirectory(folder);
        number++) {
      folder = path.resolve(id + "-" + number);
    }
    byte[] content = ScheduleFile.encode(schedule, Files.createDirectories(folder));
    Path file = folder.resolve("schedule.json");
    for (int number = 2; Files.exists(file, LinkOption.NOFOLLOW_LINKS); number++) {
      file = folder.resolve("schedule-" + number + ".json");
    }
    write(file, content);
    return file;
  }

  private static void write(Path file, byte[] content) throws IOException {
    Path temporary = Files.write(temporaryIn(requireNonNull(file.getParent())), content);
    Files.move(temporary, file, StandardCopyOption.ATOMIC_MOVE);
  }

  private static Path temporaryIn(Path folder) {
    return folder.resolve(".deadheat-" + Long.toHexString(ThreadLocalRandom.current().nextLong()));
  }

  static BadInputException unwritable(Path folder, IOException cause) {
    String reason =
        switch (cause) {
          case AccessDeniedException _ -> "permission denied";
          case FileAlreadyExistsException _ -> "it is a file";
          case FileSystemException failure when failure.getReason() != null -> failure.getReason();
          case NoSuchFileException _ -> "it cannot be created";
          default -> cause.getMessage();
        };
    return new BadInputException(
        "cannot write to " + folder + ": " + reason + ". Choose another folder with --out.", cause);
  }
}

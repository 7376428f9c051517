package dev.deadheat.store;

import static java.util.Objects.requireNonNull;

import dev.deadheat.model.BadInputException;
import dev.deadheat.model.Fingerprints;
import dev.deadheat.model.Shortage;
import dev.deadheat.model.finding.Assessment;
import dev.deadheat.model.finding.Finding;
import dev.deadheat.model.finding.HuntResult;
import dev.deadheat.model.finding.Schedule;
import dev.deadheat.model.launch.Launch;
import dev.deadheat.model.launch.VirtualEnvironment;
import dev.deadheat.model.plan.Replay;
import dev.deadheat.model.run.Input;
import dev.deadheat.model.run.LoadedModule;
import java.io.IOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.DirectoryNotEmptyException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The folder that --out names. Of what earlier hunts left, only the report is ever replaced. */
public final class OutFolder {
  private static final String REPORT = "report.json";

  private record Written(Replay replay, Path file, boolean isOfThisHunt) {}

  private final Map<String, Written> written = new HashMap<>();
  private final Path shown;
  private final Path path;
  private @Nullable ReportFile lastSaved;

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
      if (isTaken(report) && !ReportFile.isReport(report)) {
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
      String fingerprint =
          Fingerprints.of(file).orElseThrow(() -> new NoSuchFileException(file.toString()));
      Path folder = path.resolve("files", fingerprint);
      Path kept = Files.createDirectories(folder).resolve(requireNonNull(file.getFileName()));
      if (!Files.exists(kept)) {
        Files.move(Files.copy(file, temporaryIn(folder)), kept, StandardCopyOption.ATOMIC_MOVE);
      }
      return kept;
    } catch (IOException e) {
      throw unwritable(shown, e);
    }
  }

  /** Takes the findings of the report in here as this hunt's own, so that it can go on. */
  public HuntResult adoptReport() {
    SavedReport report = SavedReport.read(shown);
    for (Finding finding : report.result().everyFinding()) {
      Path file = requireNonNull(report.schedulePaths().get(finding.id()));
      written.put(finding.id(), new Written(finding.replay(), file, false));
    }
    return report.result();
  }

  /** The schedule of a finding that was saved, as the user would type it. */
  public Path scheduleOf(String id) {
    Written saved = written.get(id);
    return shown(saved == null ? Path.of(id, "schedule.json") : saved.file());
  }

  /** Writes the schedules that are new, and then the report. A hunt may call it many times. */
  public void save(
      HuntResult result,
      Launch launch,
      VirtualEnvironment virtualEnvironment,
      List<LoadedModule> modules) {
    Map<String, String> fingerprints = new LinkedHashMap<>();
    for (LoadedModule module : modules) {
      // The program itself counts even if only its libraries are patched.
      if (module.isInstrumented() || fingerprints.isEmpty()) {
        fingerprints.put(module.path(), Fingerprints.of(Path.of(module.path())).orElse(""));
      }
    }
    save(
        result,
        launch.command(),
        virtualEnvironment.entropy(),
        finding ->
            new Schedule(
                finding.effect().label() + ": " + finding.summary(),
                launch,
                virtualEnvironment,
                fingerprints,
                finding.replay()));
  }

  /** The same where the findings come from different launches. */
  public void save(
      HuntResult result, List<String> command, long seed, Function<Finding, Schedule> scheduleOf) {
    save(new ReportFile(result, command, seed, null), scheduleOf);
  }

  void save(ReportFile report, Function<Finding, Schedule> scheduleOf) {
    try {
      Set<String> improved = save(report, scheduleOf, Set.of());
      if (!improved.isEmpty()) {
        // Their first names are free again, and at no instant did the report lack a schedule.
        save(report, scheduleOf, improved);
      }
    } catch (IOException e) {
      throw unwritable(shown, e);
    }
  }

  /** Returns the ids whose schedule of this hunt it has replaced with another file. */
  private Set<String> save(
      ReportFile report, Function<Finding, Schedule> scheduleOf, Set<String> toRewrite)
      throws IOException {
    Map<String, Written> outdated = new HashMap<>(written);
    Set<String> ids = new HashSet<>();
    for (Finding finding : report.result().everyFinding()) {
      Written saved = written.get(finding.id());
      if (saved == null
          || !saved.replay().equals(finding.replay())
          || toRewrite.contains(finding.id())) {
        Schedule schedule = scheduleOf.apply(finding);
        Path file = path.relativize(add(finding.id(), schedule));
        written.put(finding.id(), new Written(finding.replay(), file, true));
      } else {
        outdated.remove(finding.id());
      }
      ids.add(finding.id());
    }
    writeReport(report, null);
    lastSaved = report;
    ReportForm.removeAll(path);
    written.keySet().retainAll(ids);
    outdated.values().removeIf(old -> !old.isOfThisHunt());
    for (Written old : outdated.values()) {
      remove(old);
    }
    outdated.keySet().retainAll(ids);
    return outdated.keySet();
  }

  /**
   * Adds to the report that was last saved which of its findings count.
   *
   * @throws BadInputException if it cannot be written
   */
  public void addAssessment(Assessment assessment) {
    writeReport(requireNonNull(lastSaved), assessment);
  }

  private void writeReport(ReportFile report, @Nullable Assessment assessment) {
    Map<String, Path> schedules = new HashMap<>();
    written.forEach((id, saved) -> schedules.put(id, saved.file()));
    try {
      write(path.resolve(REPORT), Json.bytes(ReportJson.of(report, schedules, assessment)));
    } catch (IOException e) {
      throw unwritable(shown, e);
    }
  }

  /** A race that was saved as harmless may since have become part of a failure. */
  private void remove(Written old) throws IOException {
    Path file = path.resolve(old.file());
    Files.deleteIfExists(file);
    if (old.replay().runOptions().input() != null) {
      Files.deleteIfExists(inputBeside(file));
    }
    try {
      Files.deleteIfExists(requireNonNull(file.getParent()));
    } catch (DirectoryNotEmptyException _) {
      // It has other schedules.
    }
  }

  /** Where a schedule's fuzzed input lies: input for schedule.json, input-2 for schedule-2.json. */
  static Path inputBeside(Path schedule) {
    String name = String.valueOf(schedule.getFileName());
    return schedule.resolveSibling(name.replace("schedule", "input").replace(".json", ""));
  }

  private Path add(String id, Schedule schedule) throws IOException {
    Path folder = path.resolve(id);
    for (int number = 2; isTaken(folder) && !Files.isDirectory(folder); number++) {
      folder = path.resolve(id + "-" + number);
    }
    Path file = Files.createDirectories(folder).resolve("schedule.json");
    for (int number = 2; isTaken(file) || isTaken(inputBeside(file)); number++) {
      file = folder.resolve("schedule-" + number + ".json");
    }
    Launch launch = schedule.launch();
    Input input = schedule.replay().runOptions().input();
    if (input != null) {
      write(inputBeside(file), input.bytes());
      launch = launch.reading(inputBeside(file));
    }
    write(file, Json.bytes(ScheduleJson.of(schedule.launchedBy(launch), folder)));
    return file;
  }

  private static boolean isTaken(Path file) {
    return Files.exists(file, LinkOption.NOFOLLOW_LINKS);
  }

  /** All or nothing, so a kill or a full disk leaves the old content. */
  static void write(Path file, byte[] content) throws IOException {
    Path temporary = temporaryIn(requireNonNull(file.getParent()));
    try {
      Files.move(Files.write(temporary, content), file, StandardCopyOption.ATOMIC_MOVE);
    } finally {
      Files.deleteIfExists(temporary);
    }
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
    String trouble = "cannot write to " + folder + ": " + reason + ". ";
    return Shortage.behind(cause).equals(Optional.of(Shortage.DISK))
        ? new BadInputException(
            trouble + "What was written before is whole. Make room, and go on with --resume.")
        : new BadInputException(trouble + "Choose another folder with --out.", cause);
  }
}

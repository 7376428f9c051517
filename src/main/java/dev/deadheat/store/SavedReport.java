package dev.deadheat.store;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.JsonNode;
import dev.deadheat.model.BadInputException;
import dev.deadheat.model.finding.Assessment;
import dev.deadheat.model.finding.HuntResult;
import dev.deadheat.model.finding.Schedule;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;

/**
 * What a search left in its folder.
 *
 * @param searches how many it merges; 1 for a search's own
 * @param schedulePaths of each finding and timing assumption, by id and relative to the folder
 * @param schedules the content of those files, by id
 */
public record SavedReport(
    Path folder,
    HuntResult result,
    List<String> command,
    long seed,
    int searches,
    Map<String, Path> schedulePaths,
    Map<String, Schedule> schedules,
    Assessment assessment) {
  /** An id becomes the name of a folder. */
  private static final Pattern ID = Pattern.compile("\\w[\\w-]{0,63}");

  /**
   * Reads a folder's report and the schedules that it names.
   *
   * @throws BadInputException if one of them is missing or damaged
   */
  public static SavedReport read(Path folder) {
    Path file = fileIn(folder);
    String remedy = " Name a folder that hunt or reproduce wrote.";
    if (!Files.isDirectory(folder)) {
      throw new BadInputException(
          folder + (Files.exists(folder) ? " is not a folder." : " does not exist.") + remedy);
    }
    if (Files.notExists(file)) {
      throw new BadInputException(folder + " holds no report.json." + remedy);
    }
    if (!Files.isRegularFile(file) || !Files.isReadable(file)) {
      throw new BadInputException("cannot read " + file + ". Check its permissions.");
    }
    return Json.readSaved(file, "report of Deadheat's", remedy, root -> decode(root, folder));
  }

  /** Throws an {@link IllegalArgumentException} that names the field at fault. */
  static SavedReport decode(JsonNode root, Path folder) throws IOException {
    Json.checkFormat(root, ReportJson.FORMAT, fileIn(folder), "read");
    ReportJson saved = Json.bind(root, ReportJson.class);
    Json.check(!saved.command().isEmpty(), "it names no program");
    Map<String, Path> paths = new HashMap<>();
    Map<String, Schedule> schedules = new HashMap<>();
    for (FindingJson finding : saved.everyFinding()) {
      String id = finding.id();
      if (!ID.matcher(id).matches() || paths.put(id, finding.schedule()) != null) {
        throw new IllegalArgumentException("the id \"" + id + "\" is malformed or comes twice");
      }
      schedules.put(id, readSchedule(folder, id, finding.schedule()));
    }
    return new SavedReport(
        folder,
        saved.toResult(schedules),
        saved.command(),
        saved.seed(),
        requireNonNullElse(saved.mergedSearches(), 1),
        Map.copyOf(paths),
        Map.copyOf(schedules),
        saved.toAssessment());
  }

  private static Schedule readSchedule(Path folder, String id, Path relative) {
    if (relative.isAbsolute() || relative.normalize().startsWith("..")) {
      throw new IllegalArgumentException("the schedule of " + id + " lies outside its folder");
    }
    Path file = folder.resolve(relative);
    if (Files.notExists(file)) {
      throw new BadInputException(
          "the schedule %s is missing. Copy the whole --out folder, and not report.json alone."
              .formatted(file));
    }
    return ScheduleFile.read(file);
  }

  /** Where a folder's report lies. */
  public static Path fileIn(Path folder) {
    return folder.resolve("report.json");
  }

  /** The schedule of a finding or timing assumption, as the user would type it. */
  public Path schedulePath(String id) {
    return folder.resolve(requireNonNull(schedulePaths.get(id)));
  }
}

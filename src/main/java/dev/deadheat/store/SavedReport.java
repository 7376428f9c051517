package dev.deadheat.store;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.deadheat.model.BadInputException;
import dev.deadheat.model.finding.Assessment;
import dev.deadheat.model.finding.HuntResult;
import dev.deadheat.model.finding.Schedule;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;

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
    return Json.readSaved(file, "report of Deadheat's", remedy, new ReportDecoder(folder)::decode);
  }

  /**
   * Adds to the report that was just saved in the folder which of its findings count.
   *
   * @throws BadInputException if it cannot be written
   */
  public static void addAssessment(Path folder, Assessment assessment) {
    try {
      ObjectNode root = (ObjectNode) Json.read(fileIn(folder));
      AssessmentJson.put(root, assessment);
      OutFolder.write(fileIn(folder), Json.bytes(root));
    } catch (IOException e) {
      throw OutFolder.unwritable(folder, e);
    }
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

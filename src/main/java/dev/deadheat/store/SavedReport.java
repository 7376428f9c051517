package dev.deadheat.store;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.core.JacksonException;
import dev.deadheat.model.BadInputException;
import dev.deadheat.model.HuntResult;
import dev.deadheat.model.Schedule;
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
    Map<String, Schedule> schedules) {
  /** A finding with the most races that are listed takes about a thousandth of this. */
  private static final long MOST_BYTES = 256L << 20;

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
    try {
      if (Files.size(file) > MOST_BYTES) {
        throw new IllegalArgumentException("it is larger than 256 MB");
      }
      return new ReportDecoder(folder).decode(Json.read(file));
    } catch (JacksonException e) {
      String where = e.getLocation() == null ? "" : " at line " + e.getLocation().getLineNr();
      throw new BadInputException(
          file + " is damaged: it is not valid JSON" + where + "." + remedy, e);
    } catch (IllegalArgumentException | IOException e) {
      throw new BadInputException(
          file + " is damaged or is no report of Deadheat's: " + e.getMessage() + "." + remedy, e);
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

package dev.deadheat.store;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.JsonNode;
import dev.deadheat.model.BadInputException;
import dev.deadheat.model.finding.Schedule;
import java.nio.file.Files;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/** Opens a schedule.json, wherever it has been moved to. */
public final class ScheduleFile {
  private static final int FIRST_RELEASED_REVISION = 3;

  private ScheduleFile() {}

  /**
   * Reads a schedule.
   *
   * @throws BadInputException if the file is no whole schedule
   */
  public static Schedule read(Path file) {
    return read(file, null);
  }

  /** The same for the program in another build folder, unless that is null. */
  public static Schedule read(Path file, @Nullable Path build) {
    String remedy = " Name a schedule.json that hunt or reproduce wrote.";
    if (!Files.isRegularFile(file) || !Files.isReadable(file)) {
      throw new BadInputException("cannot read the schedule " + file + "." + remedy);
    }
    return Json.readSaved(
        file,
        "schedule",
        remedy,
        root -> {
          checkVersion(root, file);
          Path folder = requireNonNull(file.toRealPath().getParent());
          Relocation.apply(root, folder, build == null ? null : build.toRealPath());
          return Json.bind(root, ScheduleJson.class).toModel(folder);
        });
  }

  private static void checkVersion(JsonNode root, Path file) {
    if (root.path("format").asLong() > ScheduleJson.FORMAT) {
      throw new BadInputException(file + " was written by a later Deadheat. Upgrade to replay it.");
    }
    if (root.has("switches") && hasUnreleasedRevision(root)) {
      throw new BadInputException(
          file
              + " dates from before Deadheat 0.1.0, and counts steps in another way. Hunt again to"
              + " get a new schedule.");
    }
  }

  /** Of a schedule or of campaign state. Schedule formats 1 and 2 had no revision at all. */
  static boolean hasUnreleasedRevision(JsonNode root) {
    return root.has("world") && root.at("/world/revision").asInt() < FIRST_RELEASED_REVISION;
  }
}

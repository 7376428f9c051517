package dev.deadheat.store;

import static java.util.Objects.requireNonNull;

import dev.deadheat.model.BadInputException;
import dev.deadheat.model.finding.Schedule;
import java.nio.file.Files;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/** Opens a schedule.json, wherever it has been moved to. */
public final class ScheduleFile {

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
          Json.checkFormat(root, ScheduleJson.FORMAT, file, "replay");
          Path folder = requireNonNull(file.toRealPath().getParent());
          Relocation.apply(root, folder, build == null ? null : build.toRealPath());
          return Json.bind(root, ScheduleJson.class).toModel(folder);
        });
  }
}

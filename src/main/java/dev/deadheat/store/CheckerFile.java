package dev.deadheat.store;

import dev.deadheat.model.BadInputException;
import dev.deadheat.model.finding.CheckerReport;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.List;

/** checker.json. docs/replay.md describes it. */
public final class CheckerFile {
  private static final int FORMAT = 1;

  private record CheckerJson(
      int format, String build, int orders, int skipped, List<CheckerReport.Warning> warnings) {}

  private CheckerFile() {}

  /** Takes the first name that is free, and returns the file. */
  public static Path write(Path folder, CheckerReport report) {
    CheckerJson content =
        new CheckerJson(
            FORMAT, report.build(), report.orders(), report.skipped(), report.warnings());
    Path file = folder.resolve("checker.json");
    for (int number = 2; Files.exists(file, LinkOption.NOFOLLOW_LINKS); number++) {
      file = folder.resolve("checker-" + number + ".json");
    }
    try {
      return Files.write(file, Json.bytes(content), StandardOpenOption.CREATE_NEW);
    } catch (IOException e) {
      throw new BadInputException("cannot write " + file + ". See that the disk has room.", e);
    }
  }
}

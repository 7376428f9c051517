package dev.deadheat.store;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.deadheat.model.BadInputException;
import dev.deadheat.model.finding.CheckerReport;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;

/** checker.json. docs/replay.md describes it. */
public final class CheckerFile {
  private static final int FORMAT = 1;

  private CheckerFile() {}

  /** Takes the first name that is free, and returns the file. */
  public static Path write(Path folder, CheckerReport report) {
    ObjectNode root =
        Json.object()
            .put("format", FORMAT)
            .put("build", report.build())
            .put("orders", report.orders())
            .put("skipped", report.skipped());
    ArrayNode warnings = root.putArray("warnings");
    for (CheckerReport.Warning warning : report.warnings()) {
      ArrayNode stacks =
          warnings
              .addObject()
              .put("tool", warning.tool())
              .put("kind", warning.kind())
              .put("provedBy", warning.provedBy())
              .putArray("stacks");
      warning.stacks().forEach(stack -> ReportFile.putStack(stacks.addArray(), stack));
    }
    Path file = folder.resolve("checker.json");
    for (int number = 2; Files.exists(file, LinkOption.NOFOLLOW_LINKS); number++) {
      file = folder.resolve("checker-" + number + ".json");
    }
    try {
      return Files.write(file, Json.bytes(root), StandardOpenOption.CREATE_NEW);
    } catch (IOException e) {
      throw new BadInputException("cannot write " + file + ". See that the disk has room.", e);
    }
  }
}

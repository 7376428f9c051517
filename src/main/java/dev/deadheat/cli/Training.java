package dev.deadheat.cli;

import dev.deadheat.store.SavedReport;
import java.nio.file.Path;

/**
 * What the JVM runs while it records its AOT cache: a small hunt that is then resumed, and both
 * kinds of replay. So it writes and reads a report, a schedule and campaign state.
 */
public final class Training {
  private Training() {}

  /** Takes a source file that fails in some order, and ends with the hunt's status. */
  public static void main(String[] arguments) {
    int status = Main.execute("hunt", "--out", "out", arguments[0]);
    Main.execute("hunt", "--out", "out", "--resume", "--runs", "1", arguments[0]);
    SavedReport report = SavedReport.read(Path.of("out"));
    for (String id : report.schedulePaths().keySet()) {
      Main.execute("replay", report.schedulePath(id).toString());
      Main.execute("replay", "--native", report.schedulePath(id).toString());
    }
    System.exit(status);
  }
}

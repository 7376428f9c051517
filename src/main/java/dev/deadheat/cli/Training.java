package dev.deadheat.cli;

import dev.deadheat.store.SavedReport;
import java.nio.file.Path;

/** What the JVM runs while it records its AOT cache: a small hunt, and a native replay of it. */
public final class Training {
  private Training() {}

  /** Takes a source file that fails in some order, and ends with the hunt's status. */
  public static void main(String[] arguments) {
    int status = Main.execute("hunt", "--out", "out", arguments[0]);
    SavedReport report = SavedReport.read(Path.of("out"));
    for (String id : report.schedulePaths().keySet()) {
      Main.execute("replay", "--native", report.schedulePath(id).toString());
    }
    System.exit(status);
  }
}

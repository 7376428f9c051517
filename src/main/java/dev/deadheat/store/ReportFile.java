package dev.deadheat.store;

import com.fasterxml.jackson.databind.JsonNode;
import dev.deadheat.model.finding.HuntResult;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What is to be saved as report.json.
 *
 * @param mergedSearches how many it merges; null for a search's own
 */
record ReportFile(
    HuntResult result, List<String> command, long seed, @Nullable Integer mergedSearches) {
  /** Whether Deadheat wrote the file, and so may replace it. */
  static boolean isReport(Path file) {
    try {
      JsonNode root = Json.read(file);
      return root.path("format").isInt()
          && root.path("stats").has("runs")
          && root.path("findings").isArray();
    } catch (IOException _) {
      return false;
    }
  }

  /** Whether the report command wrote the file, and not a search. */
  static boolean isMerged(Path file) {
    try {
      return Json.read(file).has("mergedSearches");
    } catch (IOException _) {
      return false;
    }
  }
}

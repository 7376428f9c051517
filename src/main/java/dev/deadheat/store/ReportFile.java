package dev.deadheat.store;

import com.fasterxml.jackson.databind.JsonNode;
import dev.deadheat.model.finding.HuntResult;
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
    JsonNode root = Json.readIfValid(file);
    return root.path("format").isInt()
        && root.path("stats").has("runs")
        && root.path("findings").isArray();
  }

  /** Whether the report command wrote the file, and not a search. */
  static boolean isMerged(Path file) {
    return Json.readIfValid(file).has("mergedSearches");
  }
}

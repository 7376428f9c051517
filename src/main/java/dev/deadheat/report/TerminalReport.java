package dev.deadheat.report;

import dev.deadheat.model.finding.Assessment;
import dev.deadheat.model.finding.Finding;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;

/** The result of a search, for a terminal of 100 columns. */
public final class TerminalReport {
  private static final int MOST_HARMLESS_SHOWN = 10;
  private static final int MOST_KNOWN_SHOWN = 10;

  private TerminalReport() {}

  /** The result lies in the {@code reports}, and {@code page} shows it, if there is one. */
  public static String render(
      ReportContent content, List<Path> reports, Optional<Path> page, boolean isVerbose) {
    List<String> lines = new ArrayList<>();
    int harmless = 0;
    for (Finding finding : content.findings(Assessment.Status::isNews)) {
      if (finding.harm() != null || ++harmless <= MOST_HARMLESS_SHOWN) {
        lines.addAll(FindingText.lines(finding, content));
        lines.add("");
      }
    }
    lines.addAll(known(content.findings(Assessment.Status.IN_BASELINE::equals)));
    lines.addAll(WarningWords.lines(content));
    lines.addAll(SearchWords.lastOutput(content.result()));
    SearchWords.paragraphs(content, isVerbose)
        .forEach(text -> lines.addAll(Text.wrapped(text, Text.WIDTH)));
    page.ifPresent(file -> lines.add("For a browser: " + file));
    lines.add(
        "Report: "
            + reports.getFirst()
            + (reports.size() > 1 ? " and " + (reports.size() - 1) + " more" : "")
            + (harmless > MOST_HARMLESS_SHOWN ? " (with the races not shown above)" : ""));
    return lines.stream().map(Text::plain).collect(Collectors.joining("\n", "", "\n"));
  }

  private static List<String> known(List<Finding> findings) {
    if (findings.isEmpty()) {
      return List.of();
    }
    List<String> lines = new ArrayList<>(List.of("Known from the baseline:"));
    findings.stream().limit(MOST_KNOWN_SHOWN).map(FindingText::heading).forEach(lines::addAll);
    if (findings.size() > MOST_KNOWN_SHOWN) {
      lines.add("and " + (findings.size() - MOST_KNOWN_SHOWN) + " more");
    }
    lines.add("");
    return lines;
  }
}

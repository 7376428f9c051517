package dev.deadheat.report;

import dev.deadheat.model.finding.CheckerReport;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;

/** A checker's warnings, which are listed apart from the findings because they are not proofs. */
public final class CheckerText {
  private static final int MOST_SHOWN = 20;

  private CheckerText() {}

  public static String render(CheckerReport report, Path file) {
    long proved = report.warnings().stream().filter(warning -> warning.provedBy() != null).count();
    String summary =
        "Checker: %s, %d proved, in %s played on %s.%s"
            .formatted(
                Text.counted(report.warnings().size(), "warning"),
                proved,
                Text.counted(report.orders(), "order"),
                Path.of(report.build()).getFileName(),
                report.skipped() == 0
                    ? ""
                    : " Not played, for want of time or of source lines: "
                        + report.skipped()
                        + ".");
    List<String> lines = new ArrayList<>(List.of(""));
    lines.addAll(Text.wrapped(summary, Text.WIDTH));
    for (CheckerReport.Warning warning : report.warnings().stream().limit(MOST_SHOWN).toList()) {
      String proof = warning.provedBy() == null ? "not proved" : "proved: " + warning.provedBy();
      lines.add("  %s: %s  [%s]".formatted(warning.tool(), warning.kind(), proof));
      warning.places().forEach(at -> lines.add("    " + at.shortName() + "  " + at.position()));
    }
    lines.add("Warnings and their stacks: " + file);
    return lines.stream().map(Text::plain).collect(Collectors.joining("\n", "", "\n"));
  }
}

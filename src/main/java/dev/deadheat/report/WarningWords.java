package dev.deadheat.report;

import dev.deadheat.model.finding.Finding;
import dev.deadheat.model.finding.TsanVerdict;
import java.util.ArrayList;
import java.util.List;
import java.util.StringJoiner;

/** What the report says of the warnings that the search started from. */
final class WarningWords {
  private WarningWords() {}

  static String summary(List<TsanVerdict> warnings) {
    StringJoiner fates = new StringJoiner(", ");
    for (TsanVerdict.Fate fate : TsanVerdict.Fate.values()) {
      fates.add(warnings.stream().filter(each -> each.fate() == fate).count() + " " + fate(fate));
    }
    return "ThreadSanitizer's log has %s: %s."
        .formatted(Text.counted(warnings.size(), "distinct warning"), fates);
  }

  static String fate(TsanVerdict.Fate fate) {
    return switch (fate) {
      case HARMFUL -> "harmful";
      case NO_HARM_SEEN -> "real with no harm seen";
      case NOT_MET -> "not met";
    };
  }

  static String warning(TsanVerdict warning) {
    return warning.kind()
        + (warning.places().isEmpty() ? "" : " in " + String.join(" and ", warning.places()));
  }

  static String origin(TsanVerdict warning) {
    return "log line "
        + warning.logLine()
        + (warning.times() > 1 ? ", " + warning.times() + " times" : "");
  }

  static List<String> lines(ReportContent content) {
    List<TsanVerdict> warnings = content.assessment().warnings();
    if (warnings.isEmpty()) {
      return List.of();
    }
    List<String> lines = new ArrayList<>(Text.wrapped(summary(warnings), Text.WIDTH));
    for (TsanVerdict each : warnings) {
      indent(lines, 2, "%s: %s (%s)".formatted(fate(each.fate()), warning(each), origin(each)));
      if (!each.remark().isEmpty()) {
        indent(lines, 6, each.remark());
      }
      Finding finding = content.finding(each.finding()).orElse(null);
      if (finding != null) {
        indent(lines, 6, FindingWords.title(finding) + " [" + finding.id() + "]");
        lines.add(" ".repeat(6) + content.replayCommand(finding));
      }
    }
    lines.add("");
    return lines;
  }

  private static void indent(List<String> lines, int margin, String paragraph) {
    Text.wrapped(paragraph, Text.WIDTH - margin)
        .forEach(line -> lines.add(" ".repeat(margin) + line));
  }
}

package dev.deadheat.report;

import dev.deadheat.model.SourceText;
import dev.deadheat.model.finding.Finding;
import dev.deadheat.model.finding.Frame;
import dev.deadheat.model.plan.Anchor;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** The source lines or the instructions around a step. */
final class CodeLines {
  /** {@code number} is a line's number or an instruction's address. */
  record Line(String number, String text, boolean isMarked) {}

  private static final Pattern INSTRUCTION = Pattern.compile("([ >]) (\\S+) +(.*)");

  private final Map<String, List<String>> files = new HashMap<>();
  private final Map<String, Map<Integer, String>> savedLines = new HashMap<>();
  private final Set<String> changedFiles = new HashSet<>();

  /** Schedules keep the lines of their sites, which tell whether a file is still what it was. */
  CodeLines(List<Finding> findings) {
    findings.stream()
        .flatMap(finding -> finding.replay().scheduleAnchors().anchors().values().stream())
        .flatMap(anchor -> anchor.lines().stream())
        .filter(line -> !line.text().isEmpty())
        .forEach(this::keep);
  }

  private void keep(Anchor.Line saved) {
    savedLines
        .computeIfAbsent(saved.file(), _ -> new HashMap<>())
        .put(saved.number(), saved.text());
    List<String> lines = files.computeIfAbsent(saved.file(), SourceText::lines);
    if (saved.number() < 1
        || saved.number() > lines.size()
        || !lines.get(saved.number() - 1).strip().startsWith(saved.text())) {
      changedFiles.add(saved.file());
    }
  }

  /** With {@code reach} source lines on either side, or else the instructions. */
  List<Line> around(Frame place, int reach, List<String> instructions) {
    List<Line> source = source(place, reach);
    return source.isEmpty() ? instructions.stream().map(CodeLines::instruction).toList() : source;
  }

  /** The place's own line, with single spaces and no control characters; empty if not known. */
  String text(Frame place) {
    return source(place, 0).stream()
        .map(line -> Text.plain(line.text().strip().replaceAll(" +", " ")))
        .findFirst()
        .orElse("");
  }

  private static Line instruction(String text) {
    Matcher parts = INSTRUCTION.matcher(text);
    return parts.matches()
        ? new Line(parts.group(2), parts.group(3), parts.group(1).equals(">"))
        : new Line("", text, false);
  }

  private List<Line> source(Frame place, int reach) {
    String file = place.file();
    int number = place.line();
    if (file == null) {
      return List.of();
    }
    if (changedFiles.contains(file)) {
      String saved = savedLines.getOrDefault(file, Map.of()).get(number);
      return saved == null ? List.of() : List.of(new Line(String.valueOf(number), saved, true));
    }
    List<String> all = files.computeIfAbsent(file, SourceText::lines);
    if (number < 1 || number > all.size()) {
      return List.of();
    }
    int first = Math.max(1, number - reach);
    // A blank last line would keep the others from losing their indentation.
    List<String> lines =
        all.subList(first - 1, Math.min(all.size(), number + reach)).stream()
            .map(line -> SourceText.cut(line).replace("\t", "    "))
            .collect(Collectors.joining("\n"))
            .stripTrailing()
            .stripIndent()
            .lines()
            .toList();
    return IntStream.range(0, lines.size())
        .dropWhile(i -> lines.get(i).isBlank())
        .mapToObj(i -> new Line(String.valueOf(first + i), lines.get(i), first + i == number))
        .toList();
  }
}

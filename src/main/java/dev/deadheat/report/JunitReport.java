package dev.deadheat.report;

import dev.deadheat.model.finding.FailOn;
import dev.deadheat.model.finding.Finding;
import dev.deadheat.model.finding.HuntResult;
import dev.deadheat.model.finding.HuntedTest;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** junit.xml: a test case for the search, and one for each test of a suite or else each finding. */
public final class JunitReport {
  record Suite(
      String name, int tests, long failures, long skipped, String time, List<Case> cases) {}

  /** At most one of {@code failure} and {@code skip} is not empty; each is a message. */
  record Case(
      String classname,
      String name,
      String time,
      String type,
      String failure,
      String skip,
      String text) {}

  private JunitReport() {}

  public static String render(ReportContent content) {
    HuntResult result = content.result();
    String time = seconds(result.coverage().elapsed());
    List<Case> cases = new ArrayList<>();
    String trouble =
        SearchWords.hasTested(result)
            ? ""
            : SearchWords.ending(result).orElse("Nothing was tested.");
    boolean isExplained = result.everyFinding().stream().anyMatch(content::counts);
    cases.add(
        new Case(
            content.program(),
            "search",
            time,
            trouble.isEmpty() || isExplained ? "" : "untested",
            isExplained ? "" : trouble,
            isExplained ? trouble : "",
            Stream.concat(
                    SearchWords.paragraphs(content, false).stream(),
                    SearchWords.lastOutput(result).stream())
                .collect(Collectors.joining("\n"))));
    result.tests().forEach(test -> cases.add(caseOf(test, content)));
    List<String> listed =
        result.tests().stream().flatMap(test -> test.findings().stream()).toList();
    content.findings(_ -> true).stream()
        .filter(finding -> !listed.contains(finding.id()))
        .forEach(finding -> cases.add(caseOf(finding, content)));
    return Templates.fill(
        "junit.xml",
        new Suite(
            content.commandLine(),
            cases.size(),
            cases.stream().filter(each -> !each.failure().isEmpty()).count(),
            cases.stream().filter(each -> !each.skip().isEmpty()).count(),
            time,
            cases));
  }

  /** The name has no line number, so that CI can follow it from build to build. */
  private static Case caseOf(Finding finding, ReportContent content) {
    boolean counts = content.counts(finding);
    String title = FindingWords.title(finding);
    String reason = FindingWords.status(finding, content.assessment()).orElse("");
    return new Case(
        content.program(),
        FindingWords.kind(finding) + " " + finding.id(),
        "0",
        finding.kind(),
        counts ? title : "",
        counts ? "" : (reason + " " + title).strip(),
        text(finding, content));
  }

  private static Case caseOf(HuntedTest test, ReportContent content) {
    List<Finding> findings =
        test.findings().stream().flatMap(id -> content.finding(id).stream()).toList();
    Optional<Finding> failure = findings.stream().filter(content::counts).findFirst();
    boolean isMissed =
        test.state() == HuntedTest.State.NOT_HUNTED
            && content.assessment().failOn().includesIncomplete();
    boolean isSkipped =
        failure.isEmpty()
            && !isMissed
            && (test.state() == HuntedTest.State.LEFT_OUT
                || test.state() == HuntedTest.State.NOT_HUNTED);
    String state = SearchWords.state(test.state());
    return new Case(
        content.program(),
        test.name(),
        seconds(test.elapsed()),
        failure.map(Finding::kind).orElse(isMissed ? FailOn.INCOMPLETE : ""),
        failure.map(FindingWords::title).orElse(isMissed ? state + ": " + test.remark() : ""),
        isSkipped ? state + ": " + test.remark() : "",
        Stream.concat(
                findings.stream().map(finding -> text(finding, content)),
                Stream.of(state + "; " + Text.counted(test.runs(), "run")))
            .collect(Collectors.joining("\n\n")));
  }

  private static String text(Finding finding, ReportContent content) {
    return String.join("\n", FindingText.lines(finding, content));
  }

  private static String seconds(Duration length) {
    return String.format(Locale.ROOT, "%.3f", length.toMillis() / 1000.0);
  }
}

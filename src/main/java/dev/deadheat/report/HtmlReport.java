package dev.deadheat.report;

import dev.deadheat.model.Durations;
import dev.deadheat.model.finding.Assessment;
import dev.deadheat.model.finding.Finding;
import dev.deadheat.model.finding.HuntResult;
import dev.deadheat.model.finding.HuntedTest;
import dev.deadheat.model.finding.TsanVerdict;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiConsumer;
import java.util.stream.Stream;

/** report.html: one file that needs no other. */
public final class HtmlReport {
  /** With more findings than this, all start closed and can be filtered. */
  private static final int FEW = 3;

  private static final int MOST_LINKS = 4;

  record Page(
      String program,
      String command,
      String tone,
      String headline,
      List<String> verdict,
      List<Figure> figures,
      String warningsSummary,
      List<Warning> warnings,
      boolean hasMany,
      List<Figure> kinds,
      List<Group> groups,
      String suite,
      List<TestRow> tests,
      CoverageView coverage) {}

  record Figure(String label, String value) {}

  record Group(String title, List<FindingViews.Card> cards) {}

  record TestRow(
      String name,
      String state,
      String runs,
      String time,
      String remark,
      List<String> findings,
      String more) {}

  record Warning(
      String fate,
      String tone,
      String text,
      String origin,
      String remark,
      String id,
      String title,
      String replay) {}

  private HtmlReport() {}

  public static String render(ReportContent content) {
    List<Finding> all = content.result().everyFinding();
    List<TsanVerdict> warnings = content.assessment().warnings();
    Map<String, Integer> kinds = new LinkedHashMap<>();
    all.forEach(finding -> kinds.merge(FindingWords.kind(finding), 1, Integer::sum));
    List<String> verdict = new ArrayList<>();
    SearchWords.ending(content.result()).ifPresent(verdict::add);
    verdict.addAll(SearchWords.lastOutput(content.result()));
    verdict.addAll(SearchWords.setAside(content));
    return Templates.fill(
        "report.html",
        new Page(
            content.program(),
            content.commandLine(),
            tone(content),
            SearchWords.headline(content),
            verdict,
            figures(content.result()),
            warnings.isEmpty() ? "" : WarningWords.summary(warnings),
            warnings.stream().map(warning -> warning(warning, content)).toList(),
            all.size() > FEW,
            kinds.entrySet().stream()
                .map(kind -> new Figure(kind.getKey(), Text.number(kind.getValue())))
                .toList(),
            groups(content, all.size() <= FEW),
            SearchWords.suite(content.result()).orElse(""),
            content.result().tests().stream()
                .sorted(Comparator.comparing(test -> test.findings().isEmpty()))
                .map(HtmlReport::row)
                .toList(),
            CoverageView.of(content.result())));
  }

  private static String tone(ReportContent content) {
    List<Finding> news = content.findings(Assessment.Status::isNews);
    if (news.stream().anyMatch(HtmlReport::isFailure)) {
      return "bad";
    }
    boolean isClean = news.stream().allMatch(each -> each.isTimingAssumption() || each.isUnsure());
    return isClean && SearchWords.hasTested(content.result()) ? "good" : "warn";
  }

  private static boolean isFailure(Finding finding) {
    return finding.harm() != null && !finding.isTimingAssumption();
  }

  private static List<Figure> figures(HuntResult result) {
    HuntResult.Coverage coverage = result.coverage();
    return List.of(
        new Figure("Runs", Text.number(coverage.runs())),
        new Figure("Time", Durations.text(Duration.ofMillis(coverage.elapsed().toMillis()))),
        new Figure("Threads", Text.number(coverage.mostThreads())),
        new Figure("Races proved", Text.number(coverage.racesProved())));
  }

  private static List<Group> groups(ReportContent content, boolean areFew) {
    List<Finding> news = content.findings(Assessment.Status::isNews);
    FindingViews views = new FindingViews(content);
    List<Group> groups = new ArrayList<>();
    BiConsumer<String, Stream<Finding>> add =
        (title, findings) -> {
          List<FindingViews.Card> cards =
              findings
                  .map(each -> views.card(each, (areFew || isFailure(each)) && news.contains(each)))
                  .toList();
          if (!cards.isEmpty()) {
            groups.add(new Group(title, cards));
          }
        };
    add.accept("Failures", news.stream().filter(HtmlReport::isFailure));
    add.accept(
        "Races with no harm seen",
        news.stream().filter(each -> each.harm() == null && !each.isUnsure()));
    add.accept("Timing assumptions", news.stream().filter(Finding::isTimingAssumption));
    add.accept("Unsure races", news.stream().filter(Finding::isUnsure));
    add.accept(
        "Known from the baseline",
        content.findings(Assessment.Status.IN_BASELINE::equals).stream());
    add.accept("Suppressed", content.findings(Assessment.Status.SUPPRESSED::equals).stream());
    return groups;
  }

  private static TestRow row(HuntedTest test) {
    return new TestRow(
        test.name(),
        SearchWords.state(test.state()),
        Text.number(test.runs()),
        test.runs() == 0 ? "" : Durations.text(test.elapsed()),
        test.remark(),
        test.findings().stream().limit(MOST_LINKS).toList(),
        test.findings().size() > MOST_LINKS
            ? "and " + (test.findings().size() - MOST_LINKS) + " more"
            : "");
  }

  private static Warning warning(TsanVerdict warning, ReportContent content) {
    Optional<Finding> finding = content.finding(warning.finding());
    return new Warning(
        WarningWords.fate(warning.fate()),
        switch (warning.fate()) {
          case HARMFUL -> "bad";
          case NO_HARM_SEEN -> "warn";
          case NOT_MET -> "quiet";
        },
        WarningWords.warning(warning),
        WarningWords.origin(warning),
        warning.remark(),
        finding.map(Finding::id).orElse(""),
        finding.map(FindingWords::title).orElse(""),
        finding.map(content::replayCommand).orElse(""));
  }
}

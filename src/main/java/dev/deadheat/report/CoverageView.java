package dev.deadheat.report;

import dev.deadheat.model.Durations;
import dev.deadheat.model.finding.Exploration;
import dev.deadheat.model.finding.Funnel;
import dev.deadheat.model.finding.HuntResult;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.function.ToIntFunction;
import java.util.stream.Stream;

/** How far a search got, and what it left out, for report.html. */
record CoverageView(List<Bar> funnel, List<Chart> charts, List<Bar> unseen, List<String> gaps) {
  private static final int CHART_WIDTH = 300;
  private static final int CHART_HEIGHT = 100;

  record Bar(String label, String value, long percent) {}

  /** {@code path} is in the syntax of SVG. */
  record Chart(String title, String value, String path, String end, String lastGrowth) {}

  static CoverageView of(HuntResult result) {
    HuntResult.Coverage coverage = result.coverage();
    List<Bar> unseen =
        SearchWords.unseen(coverage).stream()
            .map(
                module -> {
                  long percent = Math.round(100 - 100 * module.seenShare());
                  return new Bar(module.fileName(), percent + "%", percent);
                })
            .toList();
    List<Chart> charts =
        Stream.of(
                chart("Concurrent call pairs", Exploration.Moment::callPairs, result),
                chart("Races proved", Exploration.Moment::racesProved, result),
                chart("Branches taken by inputs", Exploration.Moment::branches, result))
            .flatMap(Optional::stream)
            .toList();
    return new CoverageView(funnel(result), charts, unseen, gaps(result));
  }

  private static List<Bar> funnel(HuntResult result) {
    Funnel funnel = result.funnel();
    int proved = result.coverage().racesProved();
    double most = Math.max(1, Math.max(funnel.accessPairs(), proved));
    return Stream.of(
            Map.entry("Same bytes, one writes", funnel.accessPairs()),
            Map.entry("No common lock", funnel.afterLockset()),
            Map.entry("Not atomic, nor ordered by create or join", funnel.rootPairs()),
            Map.entry("\u2026 whose read reaches a branch", funnel.checkPairs()),
            Map.entry("\u2026 that the first run did not show", funnel.deepPairs()),
            Map.entry("Proved: both threads there at once", proved))
        .map(
            stage ->
                new Bar(
                    stage.getKey(),
                    number(stage.getValue()),
                    (long) Math.ceil(100 * (stage.getValue() / most))))
        .toList();
  }

  private static Optional<Chart> chart(
      String title, ToIntFunction<Exploration.Moment> count, HuntResult result) {
    List<Exploration.Moment> growth = result.exploration().growth();
    Exploration.Moment peak = growth.stream().max(Comparator.comparingInt(count)).orElse(null);
    if (peak == null || count.applyAsInt(peak) <= 0) {
      return Optional.empty();
    }
    long end =
        Math.max(result.coverage().elapsed().toMillis(), growth.getLast().elapsed().toMillis());
    StringBuilder path = new StringBuilder("M0 " + CHART_HEIGHT);
    for (Exploration.Moment moment : growth) {
      path.append('H')
          .append(CHART_WIDTH * moment.elapsed().toMillis() / Math.max(1, end))
          .append('V')
          .append(
              CHART_HEIGHT
                  - (long) CHART_HEIGHT * count.applyAsInt(moment) / count.applyAsInt(peak));
    }
    return Optional.of(
        new Chart(
            title,
            number(count.applyAsInt(peak)),
            path + "H" + CHART_WIDTH,
            Durations.text(Duration.ofMillis(end)),
            "last grew in run " + number(peak.runs())));
  }

  private static List<String> gaps(HuntResult result) {
    HuntResult.Coverage coverage = result.coverage();
    List<String> gaps = new ArrayList<>(result.notes());
    if (coverage.candidatesLeft() > 0) {
      gaps.add(
          "%s of %s were not tried. A larger --time reaches them."
              .formatted(
                  number(coverage.candidatesLeft()),
                  Text.counted(
                      (long) coverage.candidatesLeft() + coverage.candidatesTried(), "candidate")));
    }
    if (result.exploration().inputs() == 0) {
      gaps.add("Code that this command and its input never reach was not tested.");
    }
    gaps.add(
        "Runs are sequentially consistent, so failures that need weaker ordering cannot show.");
    return gaps;
  }

  boolean hasCharts() {
    return !charts.isEmpty();
  }

  boolean hasUnseen() {
    return !unseen.isEmpty();
  }

  static String number(long count) {
    return String.format(Locale.ROOT, "%,d", count);
  }
}

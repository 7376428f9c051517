package dev.deadheat.report;

import dev.deadheat.model.Durations;
import dev.deadheat.model.finding.Exploration;
import dev.deadheat.model.finding.Funnel;
import dev.deadheat.model.finding.HuntResult;
import dev.deadheat.model.run.LoadedModule;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.function.BiFunction;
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
    List<Bar> unseen = SearchWords.unseen(coverage).stream().map(CoverageView::unseenBar).toList();
    List<Chart> charts =
        Stream.of(
                chart("Concurrent call pairs", Exploration.Moment::callPairs, result),
                chart("Races proved", Exploration.Moment::racesProved, result),
                chart("Branches taken by inputs", Exploration.Moment::branches, result))
            .flatMap(Optional::stream)
            .toList();
    return new CoverageView(funnel(result), charts, unseen, gaps(result));
  }

  private static Bar unseenBar(LoadedModule module) {
    long percent = SearchWords.unseenPercent(module);
    return new Bar(module.fileName(), percent + "%", percent);
  }

  private static List<Bar> funnel(HuntResult result) {
    Funnel funnel = result.funnel();
    int proved = result.coverage().racesProved();
    double most = Math.max(1, Math.max(funnel.accessPairs(), proved));
    BiFunction<String, Integer, Bar> bar =
        (label, count) ->
            new Bar(label, Text.number(count), (long) Math.ceil(100 * (count / most)));
    return List.of(
        bar.apply("Same bytes, one writes", funnel.accessPairs()),
        bar.apply("No common lock", funnel.afterLockset()),
        bar.apply("Not atomic, nor ordered by create or join", funnel.rootPairs()),
        bar.apply("\u2026 whose read reaches a branch", funnel.checkPairs()),
        bar.apply("\u2026 that the first run did not show", funnel.deepPairs()),
        bar.apply("Proved: both threads there at once", proved));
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
      long x = CHART_WIDTH * moment.elapsed().toMillis() / Math.max(1, end);
      long height = (long) CHART_HEIGHT * count.applyAsInt(moment) / count.applyAsInt(peak);
      path.append('H').append(x).append('V').append(CHART_HEIGHT - height);
    }
    return Optional.of(
        new Chart(
            title,
            Text.number(count.applyAsInt(peak)),
            path + "H" + CHART_WIDTH,
            Durations.text(Duration.ofMillis(end)),
            "last grew in run " + Text.number(peak.runs())));
  }

  private static List<String> gaps(HuntResult result) {
    HuntResult.Coverage coverage = result.coverage();
    List<String> gaps = new ArrayList<>(result.notes());
    if (coverage.candidatesLeft() > 0) {
      long all = (long) coverage.candidatesLeft() + coverage.candidatesTried();
      gaps.add(
          "%s of %s were not tried. A larger --time reaches them."
              .formatted(Text.number(coverage.candidatesLeft()), Text.counted(all, "candidate")));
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
}

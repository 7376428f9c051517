package dev.deadheat.report;

import dev.deadheat.model.Durations;
import dev.deadheat.model.Exploration;
import dev.deadheat.model.Finding;
import dev.deadheat.model.Funnel;
import dev.deadheat.model.HuntResult;
import dev.deadheat.model.LoadedModule;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The result of a search, for a terminal of 100 columns. */
public final class TerminalReport {
  private static final int MOST_HARMLESS_SHOWN = 10;
  private static final int MOST_UNSEEN_SHOWN = 10;

  private final String deadheat;
  private final Path directory;

  /** {@code deadheat} is the command by which the user reaches Deadheat from the directory. */
  public TerminalReport(String deadheat, Path directory) {
    this.deadheat = deadheat;
    this.directory = directory;
  }

  /** {@code scheduleOf} gives a finding's schedule by its id. */
  public String render(HuntResult result, Function<String, Path> scheduleOf, Path report) {
    return render(result, scheduleOf, List.of(report));
  }

  /** The same for a result that lies in several reports. */
  public String render(HuntResult result, Function<String, Path> scheduleOf, List<Path> reports) {
    List<Finding> failures =
        result.findings().stream().filter(finding -> finding.harm() != null).toList();
    List<Finding> harmless =
        result.findings().stream().filter(finding -> finding.harm() == null).toList();
    List<String> lines = new ArrayList<>();
    Stream.of(
            failures.stream(),
            harmless.stream().limit(MOST_HARMLESS_SHOWN),
            result.timingAssumptions().stream())
        .flatMap(findings -> findings)
        .forEach(
            finding -> {
              String schedule = scheduleOf.apply(finding.id()).toString();
              String word = Text.quoted(schedule.startsWith("-") ? "./" + schedule : schedule);
              lines.addAll(
                  FindingText.lines(finding, Text.quoted(deadheat) + " replay " + word, directory));
              lines.add("");
            });
    List<String> paragraphs = new ArrayList<>();
    paragraphs.add(verdict(result, failures.size(), harmless.size()));
    paragraphs.addAll(result.notes());
    if (result.stop() != HuntResult.Stop.SINGLE_THREADED
        && result.stop() != HuntResult.Stop.LEFTOVER_STATE) {
      paragraphs.addAll(coverage(result));
    }
    paragraphs.forEach(paragraph -> lines.addAll(Text.wrapped(paragraph, Text.WIDTH)));
    lines.add(
        "Report: "
            + reports.getFirst()
            + (reports.size() > 1 ? " and " + (reports.size() - 1) + " more" : "")
            + (harmless.size() > MOST_HARMLESS_SHOWN ? " (with the races not shown above)" : ""));
    return lines.stream().map(Text::plain).collect(Collectors.joining("\n", "", "\n"));
  }

  private static String verdict(HuntResult result, int failures, int harmless) {
    HuntResult.Coverage coverage = result.coverage();
    String effort =
        " in "
            + Text.counted(coverage.runs(), "run")
            + " ("
            + Durations.text(Duration.ofMillis(coverage.elapsed().toMillis()))
            + ").";
    List<String> counts = new ArrayList<>();
    if (failures > 0) {
      counts.add(Text.counted(failures, "failure"));
    }
    if (harmless > 0) {
      counts.add(Text.counted(harmless, "race") + " with no harm seen");
    }
    String found = counts.isEmpty() ? "" : "Found " + String.join(" and ", counts) + effort + " ";
    if (coverage.mostThreads() == 1 && result.stop() != HuntResult.Stop.INTERRUPTED) {
      return found
          + "The program never started a second thread, so nothing was tested for races. Check its"
          + " arguments and its input.";
    }
    String orNothing = counts.isEmpty() ? "Found no race and no failure" + effort + " " : found;
    return switch (result.stop()) {
      case LEFTOVER_STATE ->
          found + "Stopped: the program fails because of an earlier run, not because of a race.";
      case INTERRUPTED -> orNothing + "The search was interrupted.";
      case NOTHING_NEW ->
          orNothing + "Nothing new was turning up; to go deeper, give a budget such as --time 10m.";
      default -> orNothing.strip();
    };
  }

  private static List<String> coverage(HuntResult result) {
    Funnel funnel = result.funnel();
    HuntResult.Coverage coverage = result.coverage();
    List<String> lines = new ArrayList<>();
    lines.add(
        "Pairs: %d conflicting, %d with no common lock, %d root (%d check, %d deep), %d proved."
            .formatted(
                funnel.accessPairs(),
                funnel.afterLockset(),
                funnel.rootPairs(),
                funnel.checkPairs(),
                funnel.deepPairs(),
                coverage.racesProved()));
    Exploration exploration = result.exploration();
    if (exploration.generatedCallPairs() > 0) {
      lines.add(
          String.format(
              Locale.ROOT,
              "Call pairs: Cover %,d, Gen %,d, Real %,d. Races: Possible %,d, Final %,d.",
              funnel.callPairs(),
              exploration.generatedCallPairs(),
              exploration.realisedCallPairs(),
              funnel.rootPairs(),
              coverage.racesProved()));
    } else if (funnel.callPairs() > 0 && !exploration.growth().isEmpty()) {
      lines.add(String.format(Locale.ROOT, "Call pairs: Cover %,d.", funnel.callPairs()));
    }
    if (exploration.inputs() > 0) {
      lines.add(
          String.format(
              Locale.ROOT,
              "Inputs: %,d kept, which take %,d branches.",
              exploration.inputs(),
              exploration.branches()));
    }
    if (coverage.candidatesTried() + coverage.candidatesLeft() > 0) {
      lines.add(
          "Candidates: %d tried, %d left."
              .formatted(coverage.candidatesTried(), coverage.candidatesLeft()));
    }
    List<String> unseen =
        coverage.modules().stream()
            .filter(module -> module.seenShare() < 0.995)
            // That a module was seen only in part is less obvious than that it was left out.
            .sorted(
                Comparator.comparing((LoadedModule module) -> !module.isInstrumented())
                    .thenComparingDouble(LoadedModule::seenShare))
            .map(
                module ->
                    "%s (%d%%)"
                        .formatted(module.fileName(), Math.round(100 - 100 * module.seenShare())))
            .toList();
    if (!unseen.isEmpty()) {
      int shown = Math.min(unseen.size(), MOST_UNSEEN_SHOWN);
      lines.add(
          "Code whose accesses were not seen: "
              + String.join(", ", unseen.subList(0, shown))
              + (shown < unseen.size() ? " and " + (unseen.size() - shown) + " more." : "."));
    }
    return lines;
  }
}

package dev.deadheat.report;

import dev.deadheat.model.Durations;
import dev.deadheat.model.finding.Assessment;
import dev.deadheat.model.finding.CompletedOrders;
import dev.deadheat.model.finding.Exploration;
import dev.deadheat.model.finding.Finding;
import dev.deadheat.model.finding.Funnel;
import dev.deadheat.model.finding.HuntResult;
import dev.deadheat.model.finding.HuntedTest;
import dev.deadheat.model.finding.Untested;
import dev.deadheat.model.run.LoadedModule;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.EnumMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.StringJoiner;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The sentences on a whole search that all forms of the report share. */
final class SearchWords {
  private static final int MOST_UNSEEN_SHOWN = 10;
  private static final int MOST_NOT_HUNTED_SHOWN = 10;

  private SearchWords() {}

  /** The verdict, the notes and the coverage; with the papers' counts if it is verbose. */
  static List<String> paragraphs(ReportContent content, boolean isVerbose) {
    List<String> paragraphs = new ArrayList<>(List.of(verdict(content)));
    ordersRun(content.result()).ifPresent(paragraphs::add);
    paragraphs.addAll(setAside(content));
    suite(content.result()).ifPresent(paragraphs::add);
    content.result().tests().stream()
        .filter(test -> test.state() == HuntedTest.State.NOT_HUNTED)
        .limit(MOST_NOT_HUNTED_SHOWN)
        .forEach(test -> paragraphs.add("Not hunted: " + test.name() + ": " + test.remark()));
    paragraphs.addAll(content.result().notes());
    HuntResult.Stop stop = content.result().stop();
    if (stop != HuntResult.Stop.SINGLE_THREADED && stop != HuntResult.Stop.LEFTOVER_STATE) {
      paragraphs.addAll(isVerbose ? funnel(content.result()) : List.of());
      paragraphs.addAll(coverage(content.result()));
    }
    return paragraphs;
  }

  private static String verdict(ReportContent content) {
    HuntResult result = content.result();
    HuntResult.Coverage coverage = result.coverage();
    long missed = result.testsNotHunted();
    String found =
        "%s in %s (%s)%s."
            .formatted(
                headline(content),
                Text.counted(coverage.runs(), "run"),
                Durations.text(Duration.ofMillis(coverage.elapsed().toMillis())),
                missed == 0
                    ? ""
                    : ", but %s of %d not hunted"
                        .formatted(Text.counted(missed, "test"), result.tests().size()));
    return found + ending(result).map(why -> " " + why).orElse("");
  }

  private static Optional<String> ordersRun(HuntResult result) {
    CompletedOrders orders = result.exploration().completed();
    if (orders == null) {
      return Optional.empty();
    }
    Integer bound = orders.preemptions();
    String code =
        result.coverage().modules().stream()
            .filter(LoadedModule::isInstrumented)
            .map(LoadedModule::fileName)
            .collect(Collectors.joining(", "));
    return Optional.of(
        "%s %s %s%s run, %s, in the code of %s."
            .formatted(
                bound == null ? "The search is exhausted: all" : "All",
                Text.counted(orders.count(), "order"),
                bound == null ? "" : "with at most " + Text.counted(bound, "preemption") + " ",
                orders.count() == 1 ? "was" : "were",
                orders.scope(),
                code));
  }

  /** Why the search ended, where the reader must know. */
  static Optional<String> ending(HuntResult result) {
    Untested untested = result.untested();
    if (untested != null) {
      return Optional.of(untested.message());
    }
    if (result.coverage().mostThreads() == 1 && result.stop() != HuntResult.Stop.INTERRUPTED) {
      return Optional.of(
          result.tests().isEmpty()
              ? "The program never started a second thread, so nothing was tested for races. Check"
                  + " its arguments and its input."
              : "No test started a second thread, so nothing was tested for races.");
    }
    return switch (result.stop()) {
      case LEFTOVER_STATE ->
          Optional.of(
              "Stopped: the program fails because of an earlier run, not because of a race.");
      case INTERRUPTED -> Optional.of("The search was interrupted.");
      case NOTHING_NEW ->
          Optional.of(
              "Nothing new was turning up; to go deeper, give a budget such as --time 10m.");
      default -> Optional.empty();
    };
  }

  /** The verdict in a few words. */
  static String headline(ReportContent content) {
    List<String> counts = counts(content);
    if (!counts.isEmpty()) {
      String most = String.join(", ", counts.subList(0, counts.size() - 1));
      return "Found " + (most.isEmpty() ? "" : most + " and ") + counts.getLast();
    }
    HuntResult result = content.result();
    Untested untested = result.untested();
    if (result.stop() == HuntResult.Stop.INTERRUPTED
        || (untested != null && untested.cause() == Untested.Cause.UNJUDGED_HANG)) {
      return "No verdict";
    }
    if (!result.hasTested()) {
      return "Nothing was tested";
    }
    return result.findings().isEmpty() ? "Found no race and no failure" : "Found nothing new";
  }

  /** Whether a search that found nothing has shown the program to pass. */
  static boolean hasTested(HuntResult result) {
    return result.hasTested() && result.stop() != HuntResult.Stop.INTERRUPTED;
  }

  /** The end of what the program printed, if that may tell why nothing was tested. */
  static List<String> lastOutput(HuntResult result) {
    Untested untested = result.untested();
    return untested == null || untested.output().isBlank()
        ? List.of()
        : Stream.concat(
                Stream.of("The end of the program's output:"),
                untested.output().lines().map(line -> "  | " + line))
            .toList();
  }

  private static List<String> counts(ReportContent content) {
    List<Finding> news = content.findings(Assessment.Status::isNews);
    long unsure = news.stream().filter(Finding::isUnsure).count();
    long harmless = news.stream().filter(finding -> finding.harm() == null).count() - unsure;
    long failures =
        news.stream().filter(each -> !each.isTimingAssumption()).count() - harmless - unsure;
    List<String> counts = new ArrayList<>();
    if (failures > 0) {
      counts.add(Text.counted(failures, "failure"));
    }
    if (harmless > 0) {
      counts.add(Text.counted(harmless, "race") + " with no harm seen");
    }
    if (unsure > 0) {
      counts.add((counts.isEmpty() ? "only " : "") + Text.counted(unsure, "unsure race"));
    }
    return counts;
  }

  static Optional<String> suite(HuntResult result) {
    Map<HuntedTest.State, Integer> counts = new EnumMap<>(HuntedTest.State.class);
    result.tests().forEach(test -> counts.merge(test.state(), 1, Integer::sum));
    StringJoiner sentence =
        new StringJoiner(", ", Text.counted(result.tests().size(), "test") + ": ", ".");
    counts.forEach((state, count) -> sentence.add(count + " " + state(state)));
    return counts.isEmpty() ? Optional.empty() : Optional.of(sentence.toString());
  }

  static String state(HuntedTest.State state) {
    return state == HuntedTest.State.NO_THREADS
        ? "without threads"
        : state.label().replace('-', ' ');
  }

  /** Counts the findings that are suppressed or in the baseline. */
  static List<String> setAside(ReportContent content) {
    List<String> lines = new ArrayList<>();
    Map<String, List<String>> suppressedBy = content.assessment().suppressedBy();
    if (!suppressedBy.isEmpty()) {
      Map<String, Integer> uses = new TreeMap<>();
      suppressedBy.values().forEach(used -> used.forEach(one -> uses.merge(one, 1, Integer::sum)));
      StringJoiner causes = new StringJoiner(", ");
      uses.forEach((line, count) -> causes.add(count + " by " + line));
      lines.add(Text.counted(suppressedBy.size(), "finding") + " suppressed: " + causes + ".");
    }
    int known = content.findings(Assessment.Status.IN_BASELINE::equals).size();
    if (content.assessment().inBaseline() != null) {
      lines.add(Text.counted(known, "finding") + " known from the baseline.");
    }
    return lines;
  }

  private static List<String> funnel(HuntResult result) {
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
    return lines;
  }

  private static List<String> coverage(HuntResult result) {
    HuntResult.Coverage coverage = result.coverage();
    Exploration exploration = result.exploration();
    List<String> lines = new ArrayList<>();
    if (exploration.inputs() > 0) {
      lines.add(
          "Inputs: %s kept, which take %s branches."
              .formatted(Text.number(exploration.inputs()), Text.number(exploration.branches())));
    }
    if (coverage.candidatesTried() + coverage.candidatesLeft() > 0
        && result.stop() != HuntResult.Stop.EXHAUSTED) {
      lines.add(
          "Candidates: %d tried, %d left."
              .formatted(coverage.candidatesTried(), coverage.candidatesLeft()));
    }
    List<String> unseen =
        unseen(coverage).stream()
            .map(module -> module.fileName() + " (" + unseenPercent(module) + "%)")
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

  static long unseenPercent(LoadedModule module) {
    return Math.round(100 - 100 * module.seenShare());
  }

  static List<LoadedModule> unseen(HuntResult.Coverage coverage) {
    return coverage.modules().stream()
        .filter(module -> module.seenShare() < 0.995)
        // That a module was seen only in part is less obvious than that it was left out.
        .sorted(
            Comparator.comparing((LoadedModule module) -> !module.isInstrumented())
                .thenComparingDouble(LoadedModule::seenShare))
        .toList();
  }
}

package dev.deadheat.report;

import dev.deadheat.model.finding.Activity;
import dev.deadheat.model.finding.Finding;
import dev.deadheat.model.finding.Race;
import dev.deadheat.model.finding.Variable;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.StringJoiner;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Lays out findings for report.html. */
final class FindingViews {
  private static final int MOST_RACES_IN_FULL = 3;
  private static final int MOST_THREADS = 16;
  private static final int LINES_AROUND = 2;

  record Card(
      String id,
      String kind,
      String tone,
      String summary,
      String variable,
      boolean isOpen,
      String test,
      List<Sentence> cause,
      List<Lanes> picture,
      List<Sentence> afterword,
      String replay,
      List<Finding.Excerpt> output,
      List<Section> sections) {}

  /** {@code lines} follow the steps. */
  record Section(Sentence title, boolean isOpen, List<StepView> steps, List<Sentence> lines) {
    String subtitle() {
      return isOpen
          ? ""
          : steps.stream()
              .map(step -> step.position().isEmpty() ? step.function() : step.position())
              .distinct()
              .limit(3)
              .collect(Collectors.joining(", "));
    }
  }

  /** Names in backticks are set as code. */
  record Sentence(List<Span> spans) {
    static Sentence of(String text) {
      String[] parts = text.split("`", -1);
      if (parts.length % 2 == 0) {
        return new Sentence(List.of(new Span(text, false)));
      }
      return new Sentence(
          IntStream.range(0, parts.length).mapToObj(i -> new Span(parts[i], i % 2 == 1)).toList());
    }
  }

  record Span(String words, boolean isCode) {}

  private final ReportContent content;
  private final CodeLines codeLines;

  FindingViews(ReportContent content) {
    this.content = content;
    codeLines = new CodeLines(content.result().everyFinding());
  }

  Card card(Finding finding, boolean isOpen) {
    Finding.Harm harm = finding.harm();
    return new Card(
        finding.id(),
        FindingWords.kind(finding),
        tone(finding),
        finding.summary(),
        finding.races().stream().findFirst().map(race -> shortName(race.variable())).orElse(""),
        isOpen,
        Objects.requireNonNullElse(finding.test().label(), ""),
        sentences(
            FindingWords.cause(finding).stream(),
            FindingWords.status(finding, content.assessment())),
        picture(finding).stream().toList(),
        sentences(FindingWords.certainty(finding).stream(), FindingWords.input(finding)),
        content.replayCommand(finding),
        harm == null ? List.of() : harm.excerpts(),
        sections(finding));
  }

  private static @Nullable String shortName(Variable variable) {
    return variable.path() == null ? variable.global() : variable.path();
  }

  private static List<Sentence> sentences(Stream<String> first, Optional<String> last) {
    return Stream.concat(first, last.stream())
        .map(text -> text.startsWith("on ") ? "A data race " + text : text)
        .map(text -> Sentence.of(Character.toUpperCase(text.charAt(0)) + text.substring(1)))
        .toList();
  }

  private String tone(Finding finding) {
    if (!content.assessment().statusOf(finding).isNews()) {
      return "quiet";
    }
    return finding.isTimingAssumption() || finding.isUnsure()
        ? "note"
        : finding.harm() == null ? "warn" : "bad";
  }

  private Optional<Lanes> picture(Finding finding) {
    Finding.Harm harm = finding.harm();
    if (harm == null) {
      return Optional.of(Lanes.sideBySide(sides(finding.races().getFirst(), LINES_AROUND)));
    }
    List<Activity> order = FindingWords.steps(finding);
    if (order.isEmpty()) {
      return Optional.of(steps(harm.threads(), LINES_AROUND))
          .filter(threads -> !threads.isEmpty())
          .map(Lanes::sideBySide);
    }
    List<StepView> steps =
        order.stream().map(step -> step(step, LINES_AROUND, codeOf(step, finding))).toList();
    return Optional.of(Lanes.ofOrder(steps, failingSteps(order, harm)));
  }

  /** Reports of earlier releases list instructions only for the sides of a race. */
  private static List<String> codeOf(Activity step, Finding finding) {
    return Stream.concat(
            Stream.of(step.code()),
            finding.races().stream()
                .flatMap(race -> race.sides().stream())
                .filter(side -> side.activity().stack().equals(step.stack()))
                .map(Race.Side::code))
        .filter(code -> !code.isEmpty())
        .findFirst()
        .orElse(List.of());
  }

  /** The numbers of the steps at which a thread fails, or is stuck. */
  private static Set<Integer> failingSteps(List<Activity> order, Finding.Harm harm) {
    Set<Integer> numbers = new HashSet<>();
    for (Activity thread : harm.threads()) {
      IntStream.range(0, order.size())
          .filter(i -> order.get(i).actor().number() == thread.actor().number())
          .filter(i -> order.get(i).place().equals(thread.place()))
          .max()
          .ifPresent(i -> numbers.add(i + 1));
    }
    return numbers;
  }

  private List<Section> sections(Finding finding) {
    List<Section> sections = new ArrayList<>();
    List<Activity> everyone = new ArrayList<>(finding.threads());
    int omitted = everyone.size() - MOST_THREADS;
    sections.add(
        new Section(
            Sentence.of(everyone.size() > 1 ? "Where the threads stand" : "Where it fails"),
            false,
            steps(everyone, 1),
            omitted > 0 ? List.of(Sentence.of(Text.moreInReport(omitted, "thread"))) : List.of()));
    Variable memory = finding.block();
    List<Race> races = finding.races();
    for (Race race : races.subList(0, Math.min(races.size(), MOST_RACES_IN_FULL))) {
      sections.add(section("Race on " + race.variable().description(), sides(race, 1)));
      everyone.addAll(race.activities());
      memory = memory == null ? race.variable() : memory;
    }
    List<Sentence> further =
        races.stream().skip(MOST_RACES_IN_FULL).map(FindingViews::inOneLine).toList();
    sections.add(
        new Section(Sentence.of("Further races with this cause"), false, List.of(), further));
    if (memory != null) {
      Sentence title = Sentence.of("History of " + memory.description());
      sections.add(
          new Section(
              title, finding.effect().isHeapFault(), steps(memory.history(), 1), List.of()));
    }
    List<Activity> creations = FindingWords.creations(everyone.stream().map(Activity::actor));
    sections.add(section("Where the threads began", steps(creations, 0)));
    sections.removeIf(section -> section.steps().isEmpty() && section.lines().isEmpty());
    return sections;
  }

  private static Section section(String title, List<StepView> steps) {
    return new Section(Sentence.of(title), false, steps, List.of());
  }

  private static Sentence inOneLine(Race race) {
    StringJoiner line = new StringJoiner(", and ");
    for (Activity side : race.activities()) {
      line.add(
          "`" + side.place().shortName() + "` " + side.place().position() + " " + side.action());
    }
    return Sentence.of(line.toString());
  }

  private List<StepView> sides(Race race, int reach) {
    return race.sides().stream().map(side -> step(side.activity(), reach, side.code())).toList();
  }

  private List<StepView> steps(List<Activity> activities, int reach) {
    return activities.stream()
        .limit(MOST_THREADS)
        .map(activity -> step(activity, reach, activity.code()))
        .toList();
  }

  private StepView step(Activity activity, int reach, List<String> instructions) {
    return StepView.of(activity, codeLines.around(activity.place(), reach, instructions), content);
  }
}

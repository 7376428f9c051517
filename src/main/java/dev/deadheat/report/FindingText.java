package dev.deadheat.report;

import dev.deadheat.model.finding.Activity;
import dev.deadheat.model.finding.Actor;
import dev.deadheat.model.finding.Finding;
import dev.deadheat.model.finding.Frame;
import dev.deadheat.model.finding.Race;
import dev.deadheat.model.finding.Variable;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** One finding: the verdict, the story and the command, and then the stacks. */
final class FindingText {
  private static final int MOST_FRAMES = 12;
  private static final int MOST_RACES = 3;
  private static final int MOST_THREADS = 8;
  private static final int MOST_EXCERPT_LINES = 6;

  private final List<String> lines = new ArrayList<>();
  private final Map<Integer, Actor> actors = new TreeMap<>();
  private final ReportContent content;
  private final CodeLines code;

  private FindingText(ReportContent content, Finding finding) {
    this.content = content;
    this.code = new CodeLines(List.of(finding));
  }

  static List<String> lines(Finding finding, ReportContent content) {
    FindingText text = new FindingText(content, finding);
    text.story(finding);
    text.lines.add("  " + content.replayCommand(finding));
    text.details(finding, finding.harm());
    return text.lines;
  }

  /** The title, with the id at the right edge. */
  static List<String> heading(Finding finding) {
    String id = " [" + finding.id() + "]";
    List<String> lines = Text.wrapped(FindingWords.title(finding), Text.WIDTH - id.length());
    lines.set(0, Text.padded(lines.getFirst(), Text.WIDTH - id.length()) + id);
    return lines;
  }

  private void story(Finding finding) {
    lines.addAll(heading(finding));
    FindingWords.test(finding).ifPresent(this::paragraph);
    FindingWords.cause(finding).forEach(this::paragraph);
    FindingWords.status(finding, content.assessment()).ifPresent(this::paragraph);
    List<Activity> steps = FindingWords.steps(finding);
    if (!steps.isEmpty()) {
      lines.add("");
      lines.addAll(StoryTable.lines(steps, code));
    }
    FindingWords.certainty(finding)
        .ifPresent(
            sentence -> {
              lines.add("");
              paragraph(sentence);
            });
    FindingWords.input(finding).ifPresent(this::paragraph);
  }

  private void details(Finding finding, Finding.@Nullable Harm harm) {
    if (harm != null) {
      harm.excerpts().forEach(this::excerpt);
      section(null, harm.threads().subList(0, Math.min(harm.threads().size(), MOST_THREADS)));
      more(harm.threads().size() - MOST_THREADS, "thread");
      Variable block = finding.block();
      if (block != null) {
        section("The access was to " + block.description() + ":", block.history());
      }
    }
    for (Race race : finding.races().subList(0, Math.min(finding.races().size(), MOST_RACES))) {
      lines.add("");
      lines.add("  Race on " + race.variable().description() + ":");
      for (Race.Side side : race.sides()) {
        // A story has shown the source already.
        activity(side.activity(), FindingWords.steps(finding).isEmpty());
        if (side.activity().place().file() == null) {
          side.code().forEach(line -> lines.add("        " + line));
        }
      }
      if (finding.block() == null) {
        race.variable().history().forEach(each -> activity(each, false));
      }
    }
    more(finding.races().size() - MOST_RACES, "race");
    section(null, FindingWords.creations(actors.values().stream()));
  }

  private void more(int count, String noun) {
    if (count > 0) {
      lines.add("  and " + Text.moreInReport(count, noun));
    }
  }

  private void excerpt(Finding.Excerpt excerpt) {
    List<String> all = excerpt.text().strip().lines().toList();
    int from = excerpt.title().startsWith("end") ? Math.max(0, all.size() - MOST_EXCERPT_LINES) : 0;
    lines.add("");
    lines.add("  " + excerpt.title() + ":");
    for (String line : all.subList(from, Math.min(all.size(), from + MOST_EXCERPT_LINES))) {
      Text.wrapped(line, Text.WIDTH - 6).forEach(part -> lines.add("    | " + part));
    }
  }

  private void section(@Nullable String title, List<Activity> activities) {
    if (activities.isEmpty()) {
      return;
    }
    lines.add("");
    if (title != null) {
      lines.add("  " + title);
    }
    activities.forEach(each -> activity(each, false));
  }

  private void activity(Activity activity, boolean showsSource) {
    actors.putIfAbsent(activity.actor().number(), activity.actor());
    lines.add("  " + StoryTable.label(activity.actor()) + " " + activity.action());
    stack(activity.stack(), showsSource ? activity.place() : null);
  }

  /**
   * Of a run of frames in system headers only the outermost, which the program called, is shown.
   */
  static List<Frame> worthShowing(List<Frame> stack) {
    boolean hasOwnSource = stack.stream().anyMatch(Frame::isOwnSource);
    return IntStream.range(0, stack.size())
        .filter(
            i ->
                !hasOwnSource
                    || stack.get(i).isOwnSource()
                    || stack.get(i).systemCall().isPresent()
                    || stack.get(i).isOwnPython()
                    || (i + 1 < stack.size() && stack.get(i + 1).isOwnSource()))
        .mapToObj(stack::get)
        .toList();
  }

  private void stack(List<Frame> stack, @Nullable Frame withSource) {
    List<Frame> shown = worthShowing(stack);
    for (Frame frame : shown.subList(0, Math.min(shown.size(), MOST_FRAMES))) {
      String name = Text.shortened(frame.shortName(), 44);
      String place = Text.shortened(content.placeOf(frame), Text.WIDTH - 8 - name.length());
      lines.add("      " + name + (place.isEmpty() ? "" : "  " + place));
      if (frame.equals(withSource)) {
        lines.addAll(StoryTable.source(code.text(frame), 6));
      }
    }
    if (shown.size() > MOST_FRAMES) {
      lines.add("      ...");
    }
  }

  private void paragraph(String text) {
    lines.addAll(Text.wrapped(text, Text.WIDTH));
  }
}

package dev.deadheat.report;

import dev.deadheat.model.Activity;
import dev.deadheat.model.Actor;
import dev.deadheat.model.Durations;
import dev.deadheat.model.Finding;
import dev.deadheat.model.Frame;
import dev.deadheat.model.Input;
import dev.deadheat.model.Race;
import dev.deadheat.model.Story;
import dev.deadheat.model.Variable;
import java.nio.file.Path;
import java.time.Duration;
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
  private final Path directory;

  private FindingText(Path directory) {
    this.directory = directory;
  }

  /** Files are named relative to the directory where they lie below it. */
  static List<String> lines(Finding finding, String replayCommand, Path directory) {
    FindingText text = new FindingText(directory);
    Finding.Harm harm = finding.harm();
    boolean isTiming = harm != null && harm.stall() != null;
    String title =
        (isTiming ? "timing assumption" : finding.effect().label()) + ": " + finding.summary();
    String id = " [" + finding.id() + "]";
    text.lines.addAll(Text.wrapped(title, Text.WIDTH - id.length()));
    text.lines.set(0, Text.padded(text.lines.getFirst(), Text.WIDTH - id.length()) + id);
    if (harm == null) {
      text.paragraph("on " + race(finding.races().getFirst()));
      text.paragraph("Both threads stood before their accesses at once. No run showed harm.");
      if (finding.mayBeAtomics()) {
        text.paragraph(
            "It looks like a flag, and may be atomic: in machine code an atomic load or store is a"
                + " plain move.");
      }
    } else {
      text.story(finding, harm);
    }
    Input input = finding.replay().conditions().input();
    if (input != null) {
      text.paragraph(
          "Its input ("
              + Text.counted(input.length(), "byte")
              + ") is saved beside the schedule: "
              + Text.excerpt(input.bytes()));
    }
    text.lines.add("  " + replayCommand + (harm == null ? "" : " --gdb"));
    text.details(finding, harm);
    return text.lines;
  }

  private static String race(Race race) {
    long lockedSides = race.sides().stream().filter(side -> side.locksHeld() > 0).count();
    String locks =
        switch ((int) lockedSides) {
          case 0 -> "no lock held on either side";
          case 1 -> "only one side holds a lock";
          default -> "the locks held do not exclude each other";
        };
    return race.variable().description() + "; " + locks;
  }

  private void story(Finding finding, Finding.Harm harm) {
    Story story = harm.story();
    Duration stall = harm.stall();
    if (stall != null) {
      paragraph(
          "This happens if a thread is "
              + Durations.text(stall)
              + " late, as on a busy machine. It is not counted as a finding.");
      return;
    }
    if (story.needsNoOrder()) {
      paragraph(
          "It needs no particular order: it came in "
              + rate(story.rate())
              + " runs with random orders.");
      return;
    }
    paragraph(
        finding.races().isEmpty()
            ? "caused by the order of the threads; no data race was proved"
            : "caused by a data race on " + race(finding.races().getFirst()));
    harm.alsoSeenAs().forEach(other -> paragraph("also seen as " + other));
    lines.add("");
    if (story.steps().isEmpty()) {
      paragraph(
          story.rate().runs() == 0
              ? "The search was stopped before the order was shrunk."
              : "The order alone does not decide it, so a replay may miss it. It came in "
                  + rate(story.rate())
                  + " more runs.");
      return;
    }
    lines.addAll(StoryTable.lines(story.steps()));
    lines.add("");
    Story.Swap swap = story.swap();
    String control =
        swap == null
            ? ""
            : "; with step %d after step %d, in %s"
                .formatted(swap.step(), swap.afterStep(), rate(swap.rate()));
    paragraph("This order failed in " + rate(story.rate()) + " runs" + control + ".");
  }

  private static String rate(Story.Rate rate) {
    return rate.failures() + " of " + rate.runs();
  }

  private void details(Finding finding, Finding.@Nullable Harm harm) {
    if (harm != null) {
      harm.excerpts().forEach(this::excerpt);
      section(null, harm.threads().subList(0, Math.min(harm.threads().size(), MOST_THREADS)));
      more(harm.threads().size() - MOST_THREADS, "more thread");
      Variable block = harm.variable();
      if (block != null) {
        section("The access was to " + block.description() + ":", block.history());
      }
    }
    for (Race race : finding.races().subList(0, Math.min(finding.races().size(), MOST_RACES))) {
      lines.add("");
      lines.add("  Race on " + race.variable().description() + ":");
      for (Race.Side side : race.sides()) {
        activity(side.activity());
        if (side.activity().place().file() == null) {
          side.code().forEach(line -> lines.add("        " + line));
        }
      }
      if (harm == null || harm.variable() == null) {
        race.variable().history().forEach(this::activity);
      }
    }
    more(finding.races().size() - MOST_RACES, "more race");
    List<Actor> created =
        actors.values().stream().filter(actor -> !actor.createdAt().isEmpty()).toList();
    section(
        null,
        created.stream()
            .map(actor -> new Activity(actor, "was created", actor.createdAt()))
            .toList());
  }

  private void more(int count, String noun) {
    if (count > 0) {
      lines.add("  and " + Text.counted(count, noun) + " in report.json");
    }
  }

  private void excerpt(Finding.Excerpt excerpt) {
    List<String> all = excerpt.text().strip().lines().toList();
    int from = excerpt.title().startsWith("end") ? Math.max(0, all.size() - MOST_EXCERPT_LINES) : 0;
    lines.add("");
    lines.add("  " + excerpt.title() + ":");
    all.stream()
        .skip(from)
        .limit(MOST_EXCERPT_LINES)
        .forEach(
            line -> Text.wrapped(line, Text.WIDTH - 6).forEach(part -> lines.add("    | " + part)));
  }

  private void section(@Nullable String title, List<Activity> activities) {
    if (activities.isEmpty()) {
      return;
    }
    lines.add("");
    if (title != null) {
      lines.add("  " + title);
    }
    activities.forEach(this::activity);
  }

  private void activity(Activity activity) {
    actors.putIfAbsent(activity.actor().number(), activity.actor());
    lines.add("  " + StoryTable.label(activity.actor()) + " " + activity.action());
    stack(activity.stack());
  }

  /**
   * Of a run of frames in system headers only the outermost, which the program called, is shown.
   */
  private void stack(List<Frame> stack) {
    boolean hasOwnSource = stack.stream().anyMatch(Frame::isOwnSource);
    List<Frame> shown =
        IntStream.range(0, stack.size())
            .filter(
                i ->
                    !hasOwnSource
                        || stack.get(i).isOwnSource()
                        || (i + 1 < stack.size() && stack.get(i + 1).isOwnSource()))
            .mapToObj(stack::get)
            .toList();
    for (Frame frame : shown.subList(0, Math.min(shown.size(), MOST_FRAMES))) {
      String name = Text.shortened(frame.shortName(), 44);
      String file = frame.file();
      lines.add(
          "      "
              + name
              + (file == null
                  ? ""
                  : "  "
                      + Text.shortened(
                          relative(file) + ":" + frame.line(), Text.WIDTH - 8 - name.length())));
    }
    if (shown.size() > MOST_FRAMES) {
      lines.add("      ...");
    }
  }

  private String relative(String file) {
    String prefix = directory + "/";
    return file.startsWith(prefix) ? file.substring(prefix.length()) : file;
  }

  private void paragraph(String text) {
    lines.addAll(Text.wrapped(text, Text.WIDTH));
  }
}

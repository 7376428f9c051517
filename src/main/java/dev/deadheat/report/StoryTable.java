package dev.deadheat.report;

import dev.deadheat.model.finding.Activity;
import dev.deadheat.model.finding.Actor;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/** Lays out an order with a column for each thread. Time runs down. */
final class StoryTable {
  private static final int MARGIN = 6;
  private static final int THREAD_WIDTH = 12;
  private static final int LONGEST_NAME = 28;
  private static final int MOST_ROWS = 40;

  private StoryTable() {}

  static List<String> lines(List<Activity> all, CodeLines code) {
    List<Activity> steps = all.subList(0, Math.min(all.size(), MOST_ROWS));
    Map<Integer, List<Activity>> lanes =
        steps.stream()
            .collect(
                Collectors.groupingBy(
                    step -> step.actor().number(), LinkedHashMap::new, Collectors.toList()));
    List<String> headings =
        lanes.values().stream().map(lane -> label(lane.getFirst().actor())).toList();
    List<Integer> numbers = List.copyOf(lanes.keySet());
    List<String> cells =
        steps.stream()
            .map(step -> cell(step, lanes.getOrDefault(step.actor().number(), steps)))
            .toList();

    // Rows never share a line, so columns may overlap as long as their headings do not.
    int laneWidth = Math.max(widest(cells), widest(headings)) + 2;
    for (int i = 0; i < steps.size(); i++) {
      int lane = numbers.indexOf(steps.get(i).actor().number());
      int width = Math.max(cells.get(i).length(), headings.get(lane).length());
      laneWidth = lane == 0 ? laneWidth : Math.min(laneWidth, (Text.WIDTH - MARGIN - width) / lane);
    }
    boolean hasColumns = laneWidth >= widest(headings) + 2;
    List<String> lines = new ArrayList<>();
    if (hasColumns) {
      StringBuilder row = new StringBuilder(" ".repeat(MARGIN));
      for (String heading : headings) {
        row.append(Text.padded(heading, laneWidth));
      }
      lines.add(row.toString().stripTrailing());
    }
    for (int i = 0; i < steps.size(); i++) {
      Activity step = steps.get(i);
      int indent = hasColumns ? laneWidth * numbers.indexOf(step.actor().number()) : THREAD_WIDTH;
      String row =
          hasColumns
              ? " ".repeat(indent) + cells.get(i)
              : Text.padded(thread(step.actor()), indent) + cell(step, steps);
      lines.add("%3d   %s".formatted(i + 1, row));
      // A return is placed at the start of its function.
      boolean isAtItsLine = !step.action().equals("returns");
      if (isAtItsLine && (i + 1 == steps.size() || !isOnSameLine(step, steps.get(i + 1)))) {
        lines.addAll(source(code.text(step.place()), MARGIN + indent));
      }
    }
    if (all.size() > steps.size()) {
      lines.add(" ".repeat(MARGIN) + "and " + Text.moreInReport(all.size() - steps.size(), "step"));
    }
    return lines;
  }

  private static boolean isOnSameLine(Activity one, Activity other) {
    return one.actor().number() == other.actor().number() && one.place().equals(other.place());
  }

  /**
   * Below its step, or further left if it is too long for that; not at all if that does not help.
   */
  static List<String> source(String text, int indent) {
    String line = "  | " + text;
    int room = Text.WIDTH - line.length();
    return text.isEmpty() || room < MARGIN
        ? List.of()
        : List.of(" ".repeat(Math.min(indent, room)) + line);
  }

  static String label(Actor actor) {
    return thread(actor)
        + (actor.routine().isEmpty()
            ? ""
            : " (" + Text.shortened(actor.routine(), LONGEST_NAME) + ")");
  }

  private static String thread(Actor actor) {
    return actor.number() == Actor.ANY_OTHER ? "any other" : "thread " + actor.number();
  }

  private static String cell(Activity step, List<Activity> alignedWith) {
    int nameWidth = widest(alignedWith.stream().map(StoryTable::name).toList());
    int positionWidth =
        widest(alignedWith.stream().map(other -> other.place().position()).toList());
    return Text.padded(name(step), nameWidth + 2)
        + Text.padded(step.place().position(), positionWidth + 2)
        + step.action();
  }

  private static String name(Activity step) {
    return Text.shortened(step.place().shortName(), LONGEST_NAME);
  }

  private static int widest(List<String> texts) {
    return texts.stream().mapToInt(String::length).max().orElse(0);
  }
}

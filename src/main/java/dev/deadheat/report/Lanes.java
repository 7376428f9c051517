package dev.deadheat.report;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** The picture of an order: a lane for each thread, and time runs down. Lanes count from 1. */
record Lanes(List<Head> heads, List<Row> rows, String omitted) {
  private static final int MOST_ROWS = 60;

  record Head(int lane, int colour, String label) {}

  /** {@code turn} is the arrow that leads to it, where the thread changes. */
  record Row(int row, int lane, String mark, String state, List<Arrow> turn, StepView step) {}

  /** Above its row, from the line of the left lane to that of the right one. */
  record Arrow(int left, int right, String direction) {}

  /** Numbered steps, one after the other. */
  static Lanes ofOrder(List<StepView> steps, Set<Integer> failing) {
    List<StepView> shown = steps.subList(0, Math.min(steps.size(), MOST_ROWS));
    Map<Integer, Head> heads = heads(shown);
    List<Row> rows = new ArrayList<>();
    for (StepView step : shown) {
      int number = rows.size() + 1;
      int lane = requireNonNull(heads.get(step.thread())).lane();
      int from = rows.isEmpty() ? lane : rows.getLast().lane();
      Arrow arrow = from < lane ? new Arrow(from, lane, "east") : new Arrow(lane, from, "west");
      List<Arrow> turn = from == lane || step.isPending() ? List.of() : List.of(arrow);
      String state = step.isPending() ? "pending" : failing.contains(number) ? "fails" : "done";
      rows.add(new Row(number + 1, lane, String.valueOf(number), state, turn, step));
    }
    int omitted = steps.size() - shown.size();
    String more = omitted == 0 ? "" : Text.counted(omitted, "more step");
    return new Lanes(List.copyOf(heads.values()), rows, more);
  }

  /** Steps of different threads at one moment. */
  static Lanes sideBySide(List<StepView> steps) {
    Map<Integer, Head> heads = heads(steps);
    List<Row> rows = new ArrayList<>();
    for (StepView step : steps) {
      int lane = requireNonNull(heads.get(step.thread())).lane();
      rows.add(new Row(2, lane, "", "done", List.of(), step));
    }
    return new Lanes(List.copyOf(heads.values()), rows, "");
  }

  private static Map<Integer, Head> heads(List<StepView> steps) {
    Map<Integer, Head> heads = new LinkedHashMap<>();
    for (StepView step : steps) {
      heads.putIfAbsent(step.thread(), new Head(heads.size() + 1, step.colour(), step.label()));
    }
    return heads;
  }
}

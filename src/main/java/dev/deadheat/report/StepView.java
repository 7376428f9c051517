package dev.deadheat.report;

import dev.deadheat.model.finding.Activity;
import dev.deadheat.model.finding.Frame;
import java.util.List;
import java.util.stream.Collectors;

/** What a thread does somewhere, for report.html. */
record StepView(
    int thread,
    String label,
    String action,
    String function,
    String position,
    List<CodeLines.Line> code,
    List<Call> stack) {
  private static final int COLOURS = 6;

  /** {@code signature} is the function's whole name. */
  record Call(String name, String signature, String place, boolean isOwn) {}

  static StepView of(Activity activity, List<CodeLines.Line> code, ReportContent content) {
    Frame place = activity.place();
    return new StepView(
        activity.actor().number(),
        StoryTable.label(activity.actor()),
        activity.action(),
        activity.stack().isEmpty() ? "" : place.shortName(),
        place.position(),
        code,
        FindingText.worthShowing(activity.stack()).stream()
            .map(frame -> call(frame, content))
            .toList());
  }

  private static Call call(Frame frame, ReportContent content) {
    boolean isOwn =
        frame.isOwnSource() || frame.isOwnPython() || (frame.file() == null && !frame.isPrebuilt());
    return new Call(frame.shortName(), frame.function(), content.placeOf(frame), isOwn);
  }

  int colour() {
    return Math.floorMod(thread, COLOURS);
  }

  boolean isPending() {
    return action.startsWith("has yet to");
  }

  /** Empty if the stack says no more than the step's own place. */
  String callers() {
    return stack.stream()
        .dropWhile(call -> !call.name().equals(function))
        .skip(1)
        .map(Call::name)
        .collect(Collectors.joining(" \u2190 "));
  }

  boolean hasCode() {
    return !code.isEmpty();
  }
}

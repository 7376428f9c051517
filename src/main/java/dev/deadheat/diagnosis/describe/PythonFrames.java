package dev.deadheat.diagnosis.describe;

import dev.deadheat.model.finding.Frame;
import dev.deadheat.model.plan.Context;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Puts a thread's Python frames around its native ones. */
final class PythonFrames {
  private static final Pattern OF_INTERPRETER = Pattern.compile("<(shim|interpreter trampoline)>");

  private PythonFrames() {}

  /**
   * What runs the user's code, such as pytest or threading, is left out. Python's lines are the
   * place of a step only if it has no frame in an extension, and then they are all its stack.
   */
  static List<Frame> around(List<Frame> stack, List<Context.PythonLine> all) {
    List<Frame> python =
        all.stream()
            .filter(line -> !OF_INTERPRETER.matcher(line.file()).matches())
            .takeWhile(line -> !line.file().contains("/_pytest/"))
            .map(line -> new Frame(line.function(), line.file(), line.number()))
            .toList();
    boolean hasOwn = python.stream().anyMatch(Frame::isOwnPython);
    while (hasOwn && !python.getLast().isOwnPython()) {
      python = python.subList(0, python.size() - 1);
    }
    boolean isInExtension = stack.stream().anyMatch(frame -> !frame.isPrebuilt());
    return Stream.concat(
            stack.stream().filter(_ -> isInExtension || !hasOwn),
            python.stream()
                .map(frame -> isInExtension || !frame.isOwnPython() ? frame.prebuilt() : frame))
        .toList();
  }
}

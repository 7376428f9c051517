package dev.deadheat.report;

import dev.deadheat.model.finding.Assessment;
import dev.deadheat.model.finding.Finding;
import dev.deadheat.model.finding.Frame;
import dev.deadheat.model.finding.HuntResult;
import dev.deadheat.model.run.LoadedModule;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What every form of the report is made from.
 *
 * @param command what was hunted
 * @param deadheat the command by which the user reaches Deadheat from the directory
 * @param scheduleOf gives a finding's schedule by its id
 */
public record ReportContent(
    HuntResult result,
    Assessment assessment,
    List<String> command,
    String deadheat,
    Path directory,
    Function<String, Path> scheduleOf) {

  /**
   * The findings and timing assumptions with such a status, the most severe first, and the unsure
   * last.
   */
  List<Finding> findings(Predicate<Assessment.Status> isWanted) {
    return result.everyFinding().stream()
        .filter(finding -> isWanted.test(assessment.statusOf(finding)))
        .sorted(Comparator.comparing(Finding::isUnsure))
        .toList();
  }

  /** Whether it gives the exit status 66. */
  public boolean counts(Finding finding) {
    return assessment.statusOf(finding) == Assessment.Status.COUNTS;
  }

  Optional<Finding> finding(@Nullable String id) {
    return result.everyFinding().stream().filter(each -> each.id().equals(id)).findFirst();
  }

  String replayCommand(Finding finding) {
    String schedule = scheduleOf.apply(finding.id()).toString();
    return Text.quoted(deadheat)
        + " replay "
        + Text.quoted(schedule.startsWith("-") ? "./" + schedule : schedule)
        + (finding.replay().isPlain() ? " --times 100" : finding.harm() == null ? "" : " --gdb");
  }

  /** The file's name alone, since the folder may be one of Deadheat's own. */
  String program() {
    return LoadedModule.fileName(command.getFirst());
  }

  String commandLine() {
    return Text.quoted(Stream.concat(Stream.of(program()), command.stream().skip(1)).toList());
  }

  /** The file and line; empty without a file. One below the directory is named relative to it. */
  String placeOf(Frame frame) {
    String file = frame.file();
    if (file == null) {
      return "";
    }
    String prefix = directory + "/";
    return (file.startsWith(prefix) ? file.substring(prefix.length()) : file) + ":" + frame.line();
  }
}

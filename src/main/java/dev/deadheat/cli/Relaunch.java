package dev.deadheat.cli;

import dev.deadheat.binary.Modules;
import dev.deadheat.binary.debuginfo.Symbolizer;
import dev.deadheat.model.BadInputException;
import dev.deadheat.model.Supervisor;
import dev.deadheat.model.finding.Schedule;
import dev.deadheat.model.launch.Launch;
import dev.deadheat.replay.BuildMatch;
import dev.deadheat.runner.process.Executable;
import dev.deadheat.runner.process.Program;
import dev.deadheat.runner.process.SourceBuild;
import dev.deadheat.suite.cases.Cases;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** Starts a schedule's program again, or the one that the user names in its place. */
final class Relaunch {
  private Relaunch() {}

  /** Builds a source file in the scratch folder. With no words, the saved command serves. */
  static Launch of(
      Launch saved, List<String> words, Path folder, Path scratch, Supervisor supervisor) {
    Path here = folder.toAbsolutePath();
    List<String> command = new ArrayList<>(words.isEmpty() ? saved.command() : words);
    if (words.isEmpty() && !Files.exists(Path.of(command.getFirst()))) {
      throw new BadInputException(
          "the schedule's program "
              + command.getFirst()
              + " is gone. If it has moved, name it after --.");
    }
    Path program = Program.locate(command.getFirst(), here);
    command.set(
        0,
        (SourceBuild.isSource(program)
                ? SourceBuild.build(program, saved.guest(), here, scratch, supervisor)
                : program)
            .toString());
    Path input = saved.input();
    if (input != null && !Files.isReadable(input)) {
      throw new BadInputException(
          "cannot read the schedule's input "
              + input
              + ". Copy the whole --out folder, and not the schedule alone.");
    }
    // Arguments that the user types are relative to here.
    boolean keepsFolder = words.isEmpty() || (words.size() == 1 && saved.test().name() != null);
    Path directory = keepsFolder && Files.isDirectory(saved.directory()) ? saved.directory() : here;
    return Cases.keepingCases(saved.startedAs(command, directory));
  }

  static BuildMatch match(Schedule schedule, Modules modules, Symbolizer symbolizer) {
    String first = schedule.fingerprints().keySet().iterator().next();
    String program =
        schedule.launch().guest() == null ? Executable.of(schedule.launch(), first) : first;
    return new BuildMatch(
        schedule, program, () -> Executable.librariesOf(program), modules, symbolizer);
  }
}

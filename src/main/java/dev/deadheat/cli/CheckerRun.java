package dev.deadheat.cli;

import dev.deadheat.campaign.Checker;
import dev.deadheat.campaign.SanitizerLog;
import dev.deadheat.model.BadInputException;
import dev.deadheat.model.CheckerReport;
import dev.deadheat.model.HuntResult;
import dev.deadheat.model.Launch;
import dev.deadheat.report.CheckerText;
import dev.deadheat.store.CheckerFile;
import dev.deadheat.target.process.Executable;
import dev.deadheat.target.process.Program;
import dev.deadheat.target.process.Scratch;
import dev.deadheat.target.process.Surroundings;
import dev.deadheat.target.ptrace.PtraceTarget;
import java.io.OutputStream;
import java.nio.file.Path;

/** Sets up the checker of one hunt, and tells what it found. */
final class CheckerRun implements AutoCloseable {
  private final Scratch logs = Scratch.onDisk();
  private final Checker checker;

  /** The build is started with the hunted program's arguments, and in its place. */
  CheckerRun(Path build, Launch hunted) {
    try {
      String path =
          Program.realPath(
              Program.locate(build.toString(), hunted.directory()).toString(), hunted.directory());
      Launch launch = hunted.startedAs(Executable.replacedIn(hunted, path), hunted.directory());
      OutputStream nowhere = OutputStream.nullOutputStream();
      Surroundings surroundings =
          new Surroundings(
              launch, SanitizerLog.variables(logs.path(), System.getenv()), nowhere, nowhere);
      checker =
          new Checker(
              new PtraceTarget(surroundings, Interruption::hasHappened),
              path,
              Executable.librariesOf(path),
              logs.path());
    } catch (BadInputException refusal) {
      logs.close();
      throw refusal;
    }
  }

  Checker checker() {
    return checker;
  }

  /** Returns the text for the terminal. */
  String save(HuntResult result, Path out) {
    CheckerReport report = checker.report(result.findings());
    return CheckerText.render(report, CheckerFile.write(out, report));
  }

  @Override
  public void close() {
    try (logs) {
      checker.close();
    }
  }
}

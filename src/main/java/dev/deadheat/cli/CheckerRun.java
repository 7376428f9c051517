package dev.deadheat.cli;

import dev.deadheat.model.BadInputException;
import dev.deadheat.model.Supervisor;
import dev.deadheat.model.finding.CheckerReport;
import dev.deadheat.model.finding.HuntResult;
import dev.deadheat.model.launch.Launch;
import dev.deadheat.os.Scratch;
import dev.deadheat.report.CheckerText;
import dev.deadheat.runner.process.Executable;
import dev.deadheat.runner.process.Program;
import dev.deadheat.runner.process.RunEnvironment;
import dev.deadheat.runner.ptrace.PtraceTarget;
import dev.deadheat.sanitizer.Checker;
import dev.deadheat.sanitizer.SanitizerLog;
import dev.deadheat.store.CheckerFile;
import java.io.OutputStream;
import java.nio.file.Path;
import java.util.Map;

/** Sets up the checker of one hunt, and tells what it found. */
final class CheckerRun implements AutoCloseable {
  private final Scratch logs = Scratch.onDisk();
  private final Checker checker;

  /** The build is started with the hunted program's arguments, and in its place. */
  CheckerRun(Path build, Launch hunted, Supervisor supervisor) {
    try {
      String path =
          Program.realPath(
              Program.locate(build.toString(), hunted.directory()).toString(), hunted.directory());
      Launch launch = hunted.startedAs(Executable.replacedIn(hunted, path), hunted.directory());
      OutputStream nowhere = OutputStream.nullOutputStream();
      RunEnvironment runEnvironment = new RunEnvironment(launch, nowhere, nowhere);
      Map<String, String> variables = SanitizerLog.variables(logs.path(), System.getenv());
      checker =
          new Checker(
              new PtraceTarget(runEnvironment, variables, supervisor::mustStop),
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

package dev.deadheat.cli;

import dev.deadheat.diagnosis.Goal;
import dev.deadheat.model.BadInputException;
import dev.deadheat.model.finding.HuntResult;
import dev.deadheat.model.finding.TsanVerdict;
import dev.deadheat.runner.kernel.OopsLog;
import dev.deadheat.sanitizer.TsanWarningGoal;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(name = "reproduce", description = "Stops at the first failure, and explains it.")
final class ReproduceCommand extends SearchCommand {
  @Option(
      names = "--from-tsan",
      paramLabel = "LOG",
      description =
          "Try the warnings of ThreadSanitizer in this log first, and say what became of each.")
  @Nullable Path log;

  @Option(
      names = "--tsan-build",
      paramLabel = "FILE",
      description = "The program or library that a log without names is from. May be repeated.")
  List<Path> builds = new ArrayList<>();

  @Option(
      names = "--from-oops",
      paramLabel = "LOG",
      description = "With --kernel: aim at the oops, or the report of KASAN or KCSAN, in this log.")
  @Nullable Path oopsLog;

  private @Nullable TsanWarningGoal warnings;
  private @Nullable OopsGoal oops;

  ReproduceCommand() {
    super(true);
  }

  @Override
  public Integer call() {
    if (log != null) {
      warnings = TsanWarningGoal.read(log, builds, main.folder);
    } else if (!builds.isEmpty()) {
      throw new BadInputException("--tsan-build names the frames of a log. Add --from-tsan LOG.");
    }
    if (oopsLog != null) {
      if (kernelOptions.kernel == null || log != null) {
        throw new BadInputException(
            "--from-oops takes the report of a kernel. Use it with --kernel FILE, and without"
                + " --from-tsan.");
      }
      OopsLog report = OopsLog.read(oopsLog);
      oops = new OopsGoal(report);
      if (modules.isEmpty() && kernelOptions.patterns.isEmpty()) {
        modules.addAll(kernelOptions.loadable(report.modules()));
      }
    }
    return super.call();
  }

  @Override
  Goal goal() {
    return oops != null ? oops : warnings != null ? warnings : super.goal();
  }

  @Override
  String postscript(HuntResult result) {
    return oops == null ? "" : oops.verdict(result.everyFinding());
  }

  @Override
  List<TsanVerdict> verdicts(HuntResult result) {
    return warnings == null ? List.of() : warnings.verdicts(result.everyFinding());
  }
}

package dev.deadheat.cli;

import static java.util.Objects.requireNonNull;

import dev.deadheat.model.HuntResult;
import dev.deadheat.report.TerminalReport;
import dev.deadheat.store.MergedReport;
import dev.deadheat.store.SavedReport;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "report",
    description = "Shows saved reports again, and merges their findings by id. It runs nothing.")
final class ReportCommand implements Callable<Integer> {
  @Parameters(arity = "1..*", paramLabel = "DIR", description = "The --out folder of a search.")
  List<Path> folders = new ArrayList<>();

  @Option(
      names = "--out",
      paramLabel = "DIR",
      description = "Also write the merged report there, with all that its schedules need.")
  @Nullable Path out;

  @Override
  public Integer call() {
    MergedReport merged = MergedReport.read(folders);
    HuntResult result = merged.shown();
    TerminalReport report = Terminals.reportIn(Path.of("").toAbsolutePath());
    if (out == null) {
      System.out.print(report.render(result, merged::schedulePath, merged.files()));
    } else {
      Map<String, Path> schedules = merged.saveIn(out);
      System.out.print(
          report.render(result, id -> requireNonNull(schedules.get(id)), SavedReport.fileIn(out)));
    }
    return result.findings().isEmpty() ? Main.NOTHING_FOUND : Main.FOUND;
  }
}

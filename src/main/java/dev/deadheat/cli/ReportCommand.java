package dev.deadheat.cli;

import static java.util.Objects.requireNonNull;

import dev.deadheat.model.HuntResult;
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

  private final Publication publication = new Publication();

  @Override
  public Integer call() {
    MergedReport merged = MergedReport.read(folders);
    HuntResult result = merged.shown();
    Path directory = Path.of("").toAbsolutePath();
    if (out == null) {
      publication.show(result, directory, merged::schedulePath, merged.files());
    } else {
      Map<String, Path> schedules = merged.saveIn(out);
      publication.show(
          result,
          directory,
          id -> requireNonNull(schedules.get(id)),
          List.of(SavedReport.fileIn(out)));
    }
    return publication.status(result);
  }
}

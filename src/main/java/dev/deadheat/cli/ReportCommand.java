package dev.deadheat.cli;

import dev.deadheat.store.MergedReport;
import dev.deadheat.store.OutFolder;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.ParentCommand;

@Command(
    name = "report",
    description = "Shows saved reports again, merges them, or converts them. It runs nothing.")
final class ReportCommand implements Callable<Integer> {
  @ParentCommand Main main = new Main();

  @Parameters(arity = "1..*", paramLabel = "DIR", description = "The --out folder of a search.")
  List<Path> folders = new ArrayList<>();

  @Option(
      names = "--out",
      paramLabel = "DIR",
      description =
          "Also write the merged report there, in every form and with all that its schedules need.")
  @Nullable Path out;

  @Mixin Publisher publisher = new Publisher();

  @Override
  public Integer call() {
    MergedReport merged = MergedReport.read(folders);
    publisher.prepare(main.folder, Path.of(merged.command().getFirst()), merged.assessment());
    if (out == null) {
      return publisher.showAgain(merged);
    }
    OutFolder folder = merged.saveIn(out);
    for (Path program : merged.lostPrograms()) {
      Main.warn(
          program
              + " is gone, and was not copied. To replay, name the program or its source after"
              + " --.");
    }
    return publisher.publish(merged.shown(), merged.command(), folder);
  }
}

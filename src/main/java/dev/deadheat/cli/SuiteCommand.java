package dev.deadheat.cli;

import dev.deadheat.campaign.Settings;
import dev.deadheat.model.BadInputException;
import dev.deadheat.model.Deadline;
import dev.deadheat.store.OutFolder;
import dev.deadheat.suite.TestList;
import dev.deadheat.suite.runners.TestRunner;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParentCommand;

/** What test and ctest share. */
@Command(sortOptions = false)
abstract class SuiteCommand implements Callable<Integer> {
  @ParentCommand Main main = new Main();

  @Option(
      names = "--out",
      paramLabel = "DIR",
      defaultValue = "deadheat-out",
      description = "For the report and the schedules (default: deadheat-out).")
  Path out = Path.of("");

  @Option(
      names = "--resume",
      description = "Go on with the campaigns that are in the --out folder.")
  boolean resumes;

  @Mixin SearchOptions options = new SearchOptions();

  @Option(
      names = "--module",
      paramLabel = "NAME",
      description = "Patch this prebuilt library too. May be repeated.")
  List<String> modules = new ArrayList<>();

  @Mixin Publisher publisher = new Publisher();

  int hunt(TestRunner runner, Path project) {
    if (options.settings(false).isFuzzing()) {
      throw new BadInputException("--inputs is for one program. Use deadheat hunt for it.");
    }
    runner.build(project.toAbsolutePath(), Interruption.supervisor(Deadline.after(null)));
    Settings settings = options.settings(false);
    TestList tests = runner.list(project, modules, Interruption.supervisor(settings.deadline()));
    publisher.prepare(main.folder, tests.members().stream().map(TestList.Member::launch).toList());
    OutFolder folder = OutFolder.open(out);
    List<String> command = runner.command(project);
    Hunt hunt =
        new SuiteHunt(out, resumes, publisher.defaults, _ -> {})
            .run(tests, command, settings, folder);
    return publisher.publish(hunt, command, folder, "");
  }
}

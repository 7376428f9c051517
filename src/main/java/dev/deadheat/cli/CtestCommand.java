package dev.deadheat.cli;

import dev.deadheat.campaign.Settings;
import dev.deadheat.model.BadInputException;
import dev.deadheat.store.OutFolder;
import dev.deadheat.suite.Ctest;
import dev.deadheat.suite.TestList;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.ParentCommand;

@Command(
    name = "ctest",
    description = "Hunts the tests that CTest lists, within one budget.",
    sortOptions = false)
final class CtestCommand implements Callable<Integer> {
  @ParentCommand Main main = new Main();

  @Parameters(paramLabel = "BUILD_DIR", description = "The folder that cmake has built in.")
  Path build = Path.of("");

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

  @Option(
      names = {"-C", "--build-config"},
      paramLabel = "CONFIG",
      description = "Of a multi-configuration build (default: the one with the most tests built).")
  @Nullable String configuration;

  @Option(
      names = {"-R", "--tests-regex"},
      paramLabel = "REGEX",
      description = "Only the tests whose names match.")
  List<String> names = new ArrayList<>();

  @Option(
      names = {"-E", "--exclude-regex"},
      paramLabel = "REGEX",
      description = "Not the tests whose names match.")
  List<String> excludedNames = new ArrayList<>();

  @Option(
      names = {"-L", "--label-regex"},
      paramLabel = "REGEX",
      description = "Only the tests with a label that matches.")
  List<String> labels = new ArrayList<>();

  @Option(
      names = {"-LE", "--label-exclude"},
      paramLabel = "REGEX",
      description = "Not the tests with a label that matches.")
  List<String> excludedLabels = new ArrayList<>();

  @Option(
      names = {"-I", "--tests-information"},
      paramLabel = "START,END,STRIDE",
      description = "Only the tests with these numbers.")
  List<String> numbers = new ArrayList<>();

  @Mixin SearchOptions options = new SearchOptions();

  @Option(
      names = "--module",
      paramLabel = "NAME",
      description = "Patch this prebuilt library too. May be repeated.")
  List<String> modules = new ArrayList<>();

  @Mixin Publisher publisher = new Publisher();

  @Override
  public Integer call() {
    Settings settings = options.settings(false);
    if (settings.isFuzzing()) {
      throw new BadInputException("--inputs is for one program. Use deadheat hunt for it.");
    }
    List<String> filters = new ArrayList<>();
    Map.of("-R", names, "-E", excludedNames, "-L", labels, "-LE", excludedLabels, "-I", numbers)
        .forEach(
            (option, values) -> values.forEach(value -> filters.addAll(List.of(option, value))));
    TestList tests =
        Ctest.list(
            build, configuration, filters, modules, Interruption.supervisor(settings.deadline()));
    publisher.prepare(main.folder, tests.members().stream().map(TestList.Member::launch).toList());
    OutFolder folder = OutFolder.open(out);
    List<String> command =
        List.of("ctest", "--test-dir", build.toAbsolutePath().normalize().toString());
    Hunt hunt =
        new SuiteHunt(out, resumes, publisher.defaults, _ -> {})
            .run(tests, command, settings, folder);
    return publisher.publish(hunt, command, folder, "");
  }
}

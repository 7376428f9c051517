package dev.deadheat.cli;

import static java.util.Objects.requireNonNull;

import dev.deadheat.binary.kernel.KernelModule;
import dev.deadheat.campaign.Settings;
import dev.deadheat.diagnosis.Goal;
import dev.deadheat.model.Supervisor;
import dev.deadheat.model.finding.Assessment;
import dev.deadheat.model.finding.HuntResult;
import dev.deadheat.model.finding.TsanVerdict;
import dev.deadheat.model.launch.Guest;
import dev.deadheat.model.launch.Launch;
import dev.deadheat.model.launch.TestSetting;
import dev.deadheat.os.Scratch;
import dev.deadheat.runner.process.Program;
import dev.deadheat.runner.process.SourceBuild;
import dev.deadheat.store.CampaignFolder;
import dev.deadheat.store.OutFolder;
import dev.deadheat.suite.TestList;
import dev.deadheat.suite.cases.Cases;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.ParentCommand;

/** What hunt and reproduce share. */
@Command(sortOptions = false, showEndOfOptionsDelimiterInUsageHelp = true)
abstract class SearchCommand implements Callable<Integer> {
  @ParentCommand Main main = new Main();

  private final boolean stopsAtFirstFailure;

  @CommandLine.Spec CommandLine.Model.@Nullable CommandSpec spec;

  @Option(
      names = "--out",
      paramLabel = "DIR",
      defaultValue = "deadheat-out",
      description = "For the report and the schedules (default: deadheat-out).")
  Path out = Path.of("");

  @Option(names = "--resume", description = "Go on with the campaign that is in the --out folder.")
  boolean resumes;

  @Mixin SearchOptions options = new SearchOptions();

  @Mixin KernelOptions kernelOptions = new KernelOptions();

  @Mixin Publisher publisher = new Publisher();

  @Option(
      names = "--module",
      paramLabel = "NAME|FILE",
      description =
          "Patch only this module of a prebuilt program, or this library of a source build too;"
              + " with --kernel, load and trace this kernel module. May be repeated.")
  List<String> modules = new ArrayList<>();

  @Option(
      names = "--reset",
      paramLabel = "CMD",
      description = "A shell command to run before each run.")
  @Nullable String reset;

  @Option(
      names = "--client",
      paramLabel = "CMD",
      description = "A shell command to run once the program listens. The run ends when it does.")
  @Nullable String client;

  @Parameters(
      arity = "1..*",
      paramLabel = "PROGRAM [ARG...]",
      hideParamSyntax = true,
      description =
          "A program, built with deadheat-cc or not; a script that starts one; or one C or C++"
              + " file.")
  List<String> words = new ArrayList<>();

  SearchCommand(boolean stopsAtFirstFailure) {
    this.stopsAtFirstFailure = stopsAtFirstFailure;
  }

  @Override
  public Integer call() {
    Guest guest = kernelOptions.guest(requireNonNull(spec).commandLine().getParseResult());
    Settings settings = options.settings(stopsAtFirstFailure);
    boolean isFuzzed = !settings.inputs().isEmpty();
    kernelOptions.checkSeeds(settings.inputs());
    Path directory = main.folder.toAbsolutePath();
    Supervisor supervisor = Interruption.supervisor(settings.deadline());
    warnOfLateOptions();
    Path file = Program.locate(words.getFirst(), directory);
    List<String> command = new ArrayList<>(words);
    command.set(0, file.toString());
    if (guest == null && !SourceBuild.isSource(file)) {
      Program.kindOf(command, directory);
    }
    publisher.prepare(main.folder, file, Assessment.NONE);
    OutFolder folder = OutFolder.open(out);
    Path input;
    try (Scratch scratch = Scratch.onDisk()) {
      StandardInput standardInput =
          isFuzzed || guest != null ? null : new StandardInput(scratch.path().resolve("stdin"));
      if (SourceBuild.isSource(file)) {
        Path built = SourceBuild.build(file, guest, directory, scratch.path(), supervisor);
        command.set(0, folder.keep(built).toString());
      }
      input =
          standardInput == null
              ? null
              : standardInput.await(supervisor).map(folder::keep).orElse(null);
    }
    Launch launch =
        new Launch(
            command,
            directory,
            input,
            reset,
            client,
            moduleNames(directory),
            false,
            isFuzzed,
            TestSetting.NONE,
            guest);
    QuickerWay.of(launch).ifPresent(Main::warn);
    Optional<TestList> cases =
        guest == null && splitsIntoCases(launch)
            ? new Cases(supervisor).of(launch)
            : Optional.empty();
    if (cases.isPresent()) {
      Hunt hunt =
          new SuiteHunt(out, resumes, publisher.defaults, _ -> {})
              .run(cases.get(), command, settings, folder);
      return publisher.publish(hunt, command, folder, "");
    }
    try (CampaignFolder state = CampaignFolder.open(out, launch, resumes)) {
      return search(launch, settings, folder, state);
    }
  }

  private void warnOfLateOptions() {
    CommandLine.Model.CommandSpec command = requireNonNull(spec);
    if (command.commandLine().getParseResult().originalArgs().contains("--")) {
      return;
    }
    words.stream()
        .filter(word -> word.startsWith("--") && command.optionsMap().containsKey(word))
        .findFirst()
        .ifPresent(
            option ->
                Main.warn(
                    option
                        + " goes to the program. Put Deadheat's options before the program's"
                        + " name."));
  }

  /** The probe knows a module by its real path. */
  private List<String> moduleNames(Path directory) {
    return modules.stream()
        .map(
            name ->
                name.contains("/") || KernelModule.isModule(directory.resolve(name))
                    ? Program.realPath(name, directory)
                    : name)
        .toList();
  }

  /** Whether the program of a test framework is hunted case by case too. */
  boolean splitsIntoCases(Launch launch) {
    return false;
  }

  Optional<CheckerRun> checker(Launch launch, Supervisor supervisor) {
    return Optional.empty();
  }

  Goal goal() {
    return Goal.firstFailure(publisher::counts);
  }

  /** What became of the warnings that the search started from. */
  List<TsanVerdict> verdicts(HuntResult result) {
    return List.of();
  }

  /** What is printed after the report. */
  String postscript(HuntResult result) {
    return "";
  }

  private int search(Launch launch, Settings settings, OutFolder folder, CampaignFolder state) {

    Hunt hunt;
    String warnings;
    try (CheckerRun checker =
        checker(launch, Interruption.supervisor(settings.deadline())).orElse(null)) {
      hunt =
          Hunt.run(
              launch,
              settings,
              null,
              folder,
              state,
              publisher.defaults,
              true,
              campaign -> {
                campaign.aimAt(goal());
                if (checker != null) {
                  campaign.checkWith(checker.checker());
                }
              });
      warnings = checker == null ? "" : checker.save(hunt.result(), out);
    }
    publisher.include(verdicts(hunt.result()));
    return publisher.publish(hunt, launch.command(), folder, warnings + postscript(hunt.result()));
  }
}

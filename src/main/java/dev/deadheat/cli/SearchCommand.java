package dev.deadheat.cli;

import static java.util.Objects.requireNonNull;

import dev.deadheat.campaign.Campaign;
import dev.deadheat.campaign.Checkpoints;
import dev.deadheat.campaign.Settings;
import dev.deadheat.model.BadInputException;
import dev.deadheat.model.HuntResult;
import dev.deadheat.model.Launch;
import dev.deadheat.model.World;
import dev.deadheat.report.StatusScreen;
import dev.deadheat.report.TerminalReport;
import dev.deadheat.report.Text;
import dev.deadheat.store.CampaignFolder;
import dev.deadheat.store.OutFolder;
import dev.deadheat.target.process.ProcessTarget;
import dev.deadheat.target.process.Program;
import dev.deadheat.target.process.Scratch;
import dev.deadheat.target.process.SourceBuild;
import java.io.OutputStream;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** What hunt and reproduce share. */
@Command(sortOptions = false, showEndOfOptionsDelimiterInUsageHelp = true)
abstract class SearchCommand implements Callable<Integer> {
  /** Any value will do, as long as it is the same in every hunt: a day's uptime. */
  private static final long MONOTONIC_ORIGIN = Duration.ofDays(1).toNanos();

  private final boolean stopsAtFirstFailure;

  @CommandLine.Spec CommandLine.Model.@Nullable CommandSpec spec;

  @Option(
      names = "--out",
      paramLabel = "DIR",
      description = "For the report and the schedules (default: deadheat-out).")
  Path out = Path.of("deadheat-out");

  @Option(names = "--resume", description = "Go on with the campaign that is in the --out folder.")
  boolean resumes;

  @Mixin SearchOptions options = new SearchOptions();

  @Option(
      names = "--module",
      paramLabel = "NAME|FILE",
      description =
          "Patch only this module of a prebuilt program, or this library of a source build too. May"
              + " be repeated.")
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
    Settings settings = options.settings(stopsAtFirstFailure);
    boolean isFuzzed = !settings.inputs().isEmpty();
    Path directory = Path.of("").toAbsolutePath();
    warnOfLateOptions();
    Path file = Program.locate(words.getFirst(), directory);
    List<String> command = new ArrayList<>(words);
    command.set(0, file.toString());
    if (!SourceBuild.isSource(file)) {
      Program.kindOf(command, directory);
    }
    OutFolder folder = OutFolder.open(out);
    Path input;
    try (Scratch scratch = Scratch.onDisk()) {
      StandardInput standardInput =
          isFuzzed ? null : new StandardInput(scratch.path().resolve("stdin"));
      if (SourceBuild.isSource(file)) {
        command.set(0, folder.keep(SourceBuild.build(file, scratch.path())).toString());
      }
      input = standardInput == null ? null : standardInput.await().map(folder::keep).orElse(null);
    }
    Launch launch =
        new Launch(
            command, directory, input, reset, client, moduleNames(directory), false, isFuzzed);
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
                System.err.println(
                    "deadheat: "
                        + option
                        + " goes to the program. Put Deadheat's options before the program's"
                        + " name."));
  }

  /** The probe knows a module by its real path. */
  private List<String> moduleNames(Path directory) {
    return modules.stream()
        .map(name -> name.contains("/") ? Program.realPath(name, directory) : name)
        .toList();
  }

  private World newWorld(long seed) {
    long now = TimeUnit.SECONDS.toNanos(Instant.now().getEpochSecond());
    // A pool that is sized by the processors must have more than one thread.
    return new World(
        now, MONOTONIC_ORIGIN, seed, Math.max(2, Runtime.getRuntime().availableProcessors()));
  }

  Optional<CheckerRun> checker(Launch launch) {
    return Optional.empty();
  }

  private int search(Launch launch, Settings settings, OutFolder folder, CampaignFolder state) {
    World world = state.earlierWorld().orElseGet(() -> newWorld(settings.seed()));
    OutputStream nowhere = OutputStream.nullOutputStream();
    HuntResult result;
    Optional<BadInputException> complaint;
    String warnings;
    try (CheckerRun checker = checker(launch).orElse(null);
        ProcessTarget target =
            new ProcessTarget(launch, world, nowhere, nowhere, Interruption::hasHappened);
        StatusScreen status = new StatusScreen(Terminals.isTerminal(2));
        Campaign campaign =
            new Campaign(
                target,
                target::twin,
                settings,
                new Checkpoints(folder, state, target::launch, world),
                Interruption::hasHappened,
                status)) {
      if (checker != null) {
        campaign.checkWith(checker.checker());
      }
      result = campaign.run();
      warnings = checker == null ? "" : checker.save(result, out);
      complaint = campaign.complaint();
    }
    TerminalReport report = Terminals.reportIn(launch.directory());
    System.out.print(report.render(result, folder::scheduleOf, folder.report()) + warnings);
    state
        .setAside()
        .ifPresent(
            aside ->
                System.err.println(
                    Text.plain(
                        "deadheat: the campaign that was in this folder is now in "
                            + aside
                            + ".")));
    if (complaint.isPresent()) {
      throw complaint.get();
    }
    if (!result.findings().isEmpty()) {
      return Main.FOUND;
    }
    return result.stop() == HuntResult.Stop.LEFTOVER_STATE ? Main.BAD_INPUT : Main.NOTHING_FOUND;
  }
}

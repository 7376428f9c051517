package dev.deadheat.cli;

import dev.deadheat.binary.Modules;
import dev.deadheat.binary.debuginfo.Symbolizer;
import dev.deadheat.model.BadInputException;
import dev.deadheat.model.Deadline;
import dev.deadheat.model.Supervisor;
import dev.deadheat.model.finding.Schedule;
import dev.deadheat.model.launch.Launch;
import dev.deadheat.os.Scratch;
import dev.deadheat.replay.BuildMatch;
import dev.deadheat.replay.NativeReplayer;
import dev.deadheat.replay.PlainReplayer;
import dev.deadheat.replay.RebuiltReplayer;
import dev.deadheat.replay.Replayer;
import dev.deadheat.replay.ScheduleMigration;
import dev.deadheat.replay.Verdict;
import dev.deadheat.report.LaunchText;
import dev.deadheat.report.Text;
import dev.deadheat.runner.Target;
import dev.deadheat.runner.gdb.DebugRequest;
import dev.deadheat.runner.gdb.DebuggedTarget;
import dev.deadheat.runner.kernel.KernelTarget;
import dev.deadheat.runner.process.ProcessTarget;
import dev.deadheat.runner.process.RunEnvironment;
import dev.deadheat.runner.ptrace.PtraceTarget;
import dev.deadheat.store.ScheduleFile;
import dev.deadheat.suite.Fixtures;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.ParentCommand;

@Command(
    name = "replay",
    description = "Makes a finding happen again.",
    showEndOfOptionsDelimiterInUsageHelp = true)
final class ReplayCommand implements Callable<Integer> {
  @ParentCommand Main main = new Main();

  @Parameters(index = "0", paramLabel = "SCHEDULE", description = "A schedule.json.")
  Path file = Path.of("");

  @Option(names = "--times", paramLabel = "N", description = "Run it this many times (default: 1).")
  int times = 1;

  @Option(
      names = "--native",
      description = "Run the unmodified program on the real CPU, and order it through ptrace.")
  boolean isNative;

  @Option(
      names = "--build",
      paramLabel = "DIR",
      description = "Take the program from this build folder, not from the saved one.")
  @Nullable Path build;

  @Mixin DebugOptions debugOptions = new DebugOptions();

  @Parameters(
      index = "1..*",
      paramLabel = "[PROGRAM [ARG...]]",
      hideParamSyntax = true,
      description = "The program, if it has moved, needs other arguments, or is another build.")
  List<String> words = new ArrayList<>();

  private final Echo echo = new Echo();
  private final OutputStream errors = System.err;
  private final Modules modules = new Modules();
  private final Supervisor supervisor = Interruption.supervisor(Deadline.after(null));
  private Optional<DebugRequest> debugging = Optional.empty();

  @Override
  public Integer call() {
    if (times < 1) {
      throw new BadInputException("--times must be more than 0.");
    }
    if (build != null && !Files.isDirectory(build)) {
      throw new BadInputException(
          build + " is not a folder. Give --build the one that holds the build.");
    }
    if (isNative) {
      PtraceTarget.warmUp();
    }
    Schedule saved = ScheduleFile.read(file, build);
    if (saved.launch().guest() != null && (isNative || debugOptions.core != null)) {
      throw new BadInputException(
          "this schedule is of a kernel, which runs only in QEMU. Leave out --native and --core.");
    }
    Verdict verdict;
    try (Scratch scratch = Scratch.onDisk();
        Fixtures fixtures = new Fixtures(supervisor);
        Symbolizer symbolizer = new Symbolizer(modules)) {
      debugging = debugOptions.request(saved.replay().scheduleAnchors(), times, scratch.path());
      if (saved.replay().isPlain() && debugging.isPresent()) {
        throw new BadInputException(
            "this failure came only in plain runs, and has no order to stop in. Run the program in"
                + " gdb yourself.");
      }
      Schedule schedule =
          saved.launchedBy(
              Relaunch.of(saved.launch(), words, main.folder, scratch.path(), supervisor));
      System.err.print(LaunchText.of(schedule.launch()));
      BuildMatch match = Relaunch.match(schedule, modules, symbolizer);
      fixtures.provide(schedule.launch().test());
      if (saved.replay().isPlain()) {
        verdict = plainly(schedule);
      } else if (isNative) {
        verdict = natively(schedule, match, symbolizer);
      } else {
        verdict = withProbe(migrated(schedule, match), match, symbolizer);
      }
    }
    verdict = verdict.adding(debugging.map(DebugRequest::remarks).orElse(List.of()));
    echo.endLine();
    if (verdict.kind() == Verdict.Kind.UNTESTED && verdict.runs() == 0) {
      throw new BadInputException(String.join("\n", verdict.lines()));
    }
    verdict.lines().forEach(line -> System.out.println(Text.plain(line)));
    System.out.println("reproduced " + verdict.reproduced() + " of " + verdict.runs());
    return switch (verdict.kind()) {
      case FAILS -> Main.FOUND;
      case DOES_NOT_FAIL -> Main.NOTHING_FOUND;
      case UNTESTED -> Main.BAD_INPUT;
    };
  }

  private Schedule migrated(Schedule schedule, BuildMatch match) {
    if (!match.isSameBuild() || !ScheduleMigration.isNeeded(schedule)) {
      return schedule;
    }
    try (Targets quiet =
        Targets.open(schedule.launch(), schedule.virtualEnvironment(), supervisor)) {
      return new ScheduleMigration(schedule, quiet.first(), supervisor::mustStop)
          .migrate(match.siteMapping());
    }
  }

  private Verdict plainly(Schedule schedule) {
    try (ProcessTarget target =
        new ProcessTarget(
            schedule.launch(), schedule.virtualEnvironment(), echo, errors, supervisor)) {
      return PlainReplayer.replay(schedule, target, times, Interruption::hasHappened);
    }
  }

  private Verdict natively(Schedule schedule, BuildMatch match, Symbolizer symbolizer) {
    NativeReplayer replayer = new NativeReplayer(schedule, match, modules, symbolizer);
    RunEnvironment runEnvironment = new RunEnvironment(schedule.launch(), echo, errors);
    try (PtraceTarget target =
        new PtraceTarget(runEnvironment, Map.of(), Interruption::hasHappened)) {
      return replayer.replay(
          plan -> debugging.isEmpty() ? target.run(plan) : target.debug(plan, debugging.get()),
          times,
          Interruption::hasHappened);
    }
  }

  private Verdict withProbe(Schedule schedule, BuildMatch match, Symbolizer symbolizer) {
    // Another build may be prebuilt where the saved one was not, or the other way round.
    Launch launch = match.isSameBuild() ? schedule.launch() : schedule.launch().prebuilt(false);
    Function<Target, Verdict> replay =
        target ->
            match.isSameBuild()
                ? new Replayer(schedule).replay(target, times, Interruption::hasHappened)
                : new RebuiltReplayer(schedule, match, symbolizer)
                    .replay(target, times, Interruption::hasHappened);
    if (launch.guest() != null) {
      try (KernelTarget target =
          KernelTarget.boot(launch, echo, errors, Interruption::hasHappened)) {
        debugging.ifPresent(request -> target.debug(request, schedule.replay()));
        return replay.apply(target);
      }
    }
    try (ProcessTarget target =
        new ProcessTarget(launch, schedule.virtualEnvironment(), echo, errors, supervisor)) {
      if (debugging.isEmpty()) {
        return replay.apply(target);
      }
      try (DebuggedTarget debugged =
          new DebuggedTarget(target, debugging.get(), schedule.replay(), match.siteMapping())) {
        return replay.apply(debugged);
      }
    }
  }
}

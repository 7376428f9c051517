package dev.deadheat.cli;

import dev.deadheat.campaign.Replayer;
import dev.deadheat.model.BadInputException;
import dev.deadheat.model.Launch;
import dev.deadheat.model.Schedule;
import dev.deadheat.report.Text;
import dev.deadheat.store.ScheduleFile;
import dev.deadheat.target.Target;
import dev.deadheat.target.process.ProcessTarget;
import dev.deadheat.target.process.Program;
import dev.deadheat.target.process.Scratch;
import dev.deadheat.target.process.SourceBuild;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "replay",
    description = "Makes a finding happen again.",
    showEndOfOptionsDelimiterInUsageHelp = true)
final class ReplayCommand implements Callable<Integer> {
  @Parameters(index = "0", paramLabel = "SCHEDULE", description = "A schedule.json.")
  Path file = Path.of("");

  @Option(names = "--times", paramLabel = "N", description = "Run it this many times (default: 1).")
  int times = 1;

  @Parameters(
      index = "1..*",
      paramLabel = "[PROGRAM [ARG...]]",
      hideParamSyntax = true,
      description = "The same program, if it has moved or needs other arguments.")
  List<String> words = new ArrayList<>();

  /** Passes output on, and remembers whether its last line is complete. */
  private static final class Echo extends OutputStream {
    private boolean isMidLine;

    @Override
    public void write(int next) {
      write(new byte[] {(byte) next}, 0, 1);
    }

    @Override
    public void write(byte[] bytes, int offset, int length) {
      System.out.write(bytes, offset, length);
      System.out.flush();
      isMidLine = length == 0 ? isMidLine : bytes[offset + length - 1] != '\n';
    }
  }

  @Override
  public Integer call() {
    if (times < 1) {
      throw new BadInputException("--times must be more than 0.");
    }
    Schedule saved = ScheduleFile.read(file);
    Replayer.Result result;
    Echo echo = new Echo();
    OutputStream errors = System.err;
    try (Scratch scratch = Scratch.onDisk()) {
      Launch launch = launch(saved.launch(), scratch.path());
      Replayer replayer =
          new Replayer(
              new Schedule(
                  saved.summary(), launch, saved.world(), saved.fingerprints(), saved.replay()));
      if (Program.kindOf(launch.command(), launch.directory()) != Program.Kind.WRAPPER) {
        replayer.checkModule(Path.of(launch.command().getFirst()));
      }
      try (Target target =
          new ProcessTarget(launch, saved.world(), echo, errors, Interruption::hasHappened)) {
        result = replayer.replay(target, times, Interruption::hasHappened);
      }
    }
    System.out.print(echo.isMidLine ? "\n" : "");
    if (result.reproduced() > 0) {
      System.out.println(Text.plain(saved.summary()));
    }
    result.divergences().forEach(System.out::println);
    System.out.println("reproduced " + result.reproduced() + " of " + result.runs());
    return result.reproduced() > 0 ? Main.FOUND : Main.NOTHING_FOUND;
  }

  private Launch launch(Launch saved, Path scratch) {
    Path here = Path.of("").toAbsolutePath();
    List<String> command = new ArrayList<>(words.isEmpty() ? saved.command() : words);
    if (words.isEmpty() && !Files.exists(Path.of(command.getFirst()))) {
      throw new BadInputException(
          "the schedule's program "
              + command.getFirst()
              + " is gone. If it has moved, name it after --.");
    }
    Path program = Program.locate(command.getFirst(), here);
    command.set(
        0,
        (SourceBuild.isSource(program) ? SourceBuild.build(program, scratch) : program).toString());
    Path input = saved.input();
    if (input != null && !Files.isReadable(input)) {
      throw new BadInputException(
          "cannot read the schedule's input "
              + input
              + ". Copy the whole --out folder, and not the schedule alone.");
    }
    Path directory =
        words.isEmpty() && Files.isDirectory(saved.directory()) ? saved.directory() : here;
    return saved.startedAs(command, directory);
  }
}

package dev.deadheat.cli;

import dev.deadheat.campaign.Settings;
import dev.deadheat.model.BadInputException;
import dev.deadheat.model.Deadline;
import dev.deadheat.model.MemoryModel;
import dev.deadheat.model.finding.Shard;
import dev.deadheat.os.Proc;
import dev.deadheat.search.Search;
import dev.deadheat.store.DictionaryFile;
import dev.deadheat.store.InputFolder;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The options that shape a search. */
final class SearchOptions {
  private static final int HIGHEST_STATUS = 255;
  private static final int MOST_JOBS = 1024;

  /** bin/deadheat asks for as many. */
  private static final int FILES_OF_ONE_JOB = 64;

  /** A job holds four or five, and more while it starts a process. */
  private static final int FILES_OF_A_FURTHER_JOB = 16;

  @Option(names = "--runs", paramLabel = "N", description = "Search for this many runs.")
  @Nullable Long runs;

  @Option(
      names = "--time",
      paramLabel = "TIME",
      description =
          "Search for this long, such as 60s. With no budget, the search ends when nothing new"
              + " turns up.")
  @Nullable Duration time;

  @Option(names = "--seed", paramLabel = "N", description = "For the random choices (default: 1).")
  long seed = 1;

  @Option(
      names = "--strategy",
      paramLabel = "NAME",
      description =
          "mix (the default), pairs, calls, sample or exhaustive; or a baseline: pct, plain, delay"
              + " or calls-insensitive.")
  Search.Name strategy = Search.Name.MIX;

  @Option(
      names = "--inputs",
      paramLabel = "DIR",
      description =
          "Fuzz the program's input too, starting from these files. @@ in an argument stands for"
              + " the input's path; without it, the input is standard input.")
  @Nullable Path inputs;

  @Option(
      names = "--dict",
      paramLabel = "FILE",
      description = "Tokens for --inputs, in the format of AFL++. May be repeated.")
  List<Path> dictionaries = new ArrayList<>();

  @Option(
      names = "--jobs",
      paramLabel = "N",
      description = "Make this many runs at once (default: 1).")
  int jobs = 1;

  @Option(
      names = "--shard",
      paramLabel = "I/N",
      converter = ShardConverter.class,
      description = "Do part I of a search that N machines share.")
  Shard shard = Shard.WHOLE;

  @Option(
      names = "--patience",
      paramLabel = "TIME",
      description =
          "How much of the program's time may pass while threads are held (default: 5s more than"
              + " its sleeps take).")
  @Nullable Duration patience;

  @Option(
      names = "--run-limit",
      paramLabel = "TIME",
      description = "Stop a run after this long (default: fitted to the first run).")
  @Nullable Duration runLimit;

  @Option(
      names = "--expect-status",
      paramLabel = "N",
      description = "The exit status with which the program passes (default: 0).")
  int expectedStatus;

  @Option(
      names = "--memory-model",
      paramLabel = "NAME",
      description =
          "c11 (the default) checks the memory orders of a source build; sc takes every atomic as"
              + " sequentially consistent.")
  MemoryModel memoryModel = MemoryModel.C11;

  Settings settings(boolean stopsAtFirstFailure) {
    if ((runs != null && runs < 1)
        || (time != null && time.isZero())
        || (runLimit != null && runLimit.isZero())) {
      throw new BadInputException("--runs, --time and --run-limit must be more than 0.");
    }
    if (jobs < 1 || jobs > MOST_JOBS) {
      throw new BadInputException("--jobs must be from 1 to " + MOST_JOBS + ".");
    }
    if (expectedStatus < 0 || expectedStatus > HIGHEST_STATUS) {
      throw new BadInputException("--expect-status must be from 0 to " + HIGHEST_STATUS + ".");
    }
    if (jobs > 1) {
      checkOpenFiles();
    }
    if (inputs == null && !dictionaries.isEmpty()) {
      throw new BadInputException("--dict serves the fuzzing of inputs. Add --inputs DIR.");
    }
    return new Settings(
        stopsAtFirstFailure,
        strategy,
        seed,
        runs,
        time,
        patience,
        runLimit,
        jobs,
        shard,
        inputs == null ? List.of() : InputFolder.read(inputs),
        dictionaries.stream().flatMap(file -> DictionaryFile.read(file).stream()).toList(),
        expectedStatus,
        memoryModel,
        Deadline.after(time));
  }

  /** Jobs that ran into the limit would fail anywhere, even inside the JVM. */
  private void checkOpenFiles() {
    int needed = FILES_OF_ONE_JOB + FILES_OF_A_FURTHER_JOB * (jobs - 1);
    long limit = Proc.mostOpenFiles(ProcessHandle.current().pid());
    if (limit < needed) {
      throw new BadInputException(
          "--jobs %d needs %d open files, and the limit is %d. Raise it (ulimit -n), or use fewer jobs."
              .formatted(jobs, needed, limit));
    }
  }
}

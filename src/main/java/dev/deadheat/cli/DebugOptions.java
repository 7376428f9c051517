package dev.deadheat.cli;

import dev.deadheat.model.BadInputException;
import dev.deadheat.model.plan.ScheduleAnchors;
import dev.deadheat.runner.gdb.DebugRequest;
import dev.deadheat.runner.gdb.Gdb;
import java.nio.file.Path;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The options of replay that hand the program to gdb. */
final class DebugOptions {
  @Option(names = "--gdb", description = "Stop at the failure in gdb, with every thread alive.")
  boolean isInteractive;

  @Option(
      names = "--step",
      paramLabel = "N",
      description = "With --gdb or --core: stop before step N of the story; 0 is the start.")
  @Nullable Integer step;

  @Option(names = "--core", paramLabel = "FILE", description = "Save a core file at the failure.")
  @Nullable Path core;

  /**
   * Empty if none of them is given.
   *
   * @throws BadInputException if they cannot be met
   */
  Optional<DebugRequest> request(ScheduleAnchors scheduleAnchors, int times, Path scratch) {
    if (!isInteractive && core == null) {
      if (step != null) {
        throw new BadInputException("--step says where to stop. Add --gdb or --core FILE.");
      }
      return Optional.empty();
    }
    if (isInteractive && core != null) {
      throw new BadInputException(
          "give --gdb or --core, not both. In gdb, generate-core-file saves a core file.");
    }
    if (times != 1) {
      throw new BadInputException("--gdb and --core stop one run. Leave out --times.");
    }
    if (core != null) {
      Gdb.checkCorePlace(core);
    }
    return Optional.of(
        new DebugRequest(scheduleAnchors, step, core, scratch, Interruption::hasHappened));
  }
}

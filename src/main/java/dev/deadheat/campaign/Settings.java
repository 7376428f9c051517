package dev.deadheat.campaign;

import dev.deadheat.model.Deadline;
import dev.deadheat.model.MemoryModel;
import dev.deadheat.model.finding.Shard;
import dev.deadheat.model.run.Input;
import dev.deadheat.model.run.Outcome;
import dev.deadheat.search.Search;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What the user asked of a search.
 *
 * @param patience null to fit that to the program's sleeps
 * @param runLimit how long one run may take; null to learn that from the first
 * @param inputs the first inputs; empty unless inputs are fuzzed
 * @param deadline of the whole command, where {@code time} may be one test's share
 */
public record Settings(
    boolean stopsAtFirstFailure,
    Search.Name strategy,
    long seed,
    @Nullable Long runs,
    @Nullable Duration time,
    @Nullable Duration patience,
    @Nullable Duration runLimit,
    int jobs,
    Shard shard,
    List<Input> inputs,
    List<byte[]> dictionary,
    int expectedStatus,
    MemoryModel memoryModel,
    Deadline deadline) {

  /** With these inputs before its own. */
  public Settings startingFrom(List<Input> first) {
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
        Stream.concat(first.stream(), inputs.stream()).distinct().toList(),
        dictionary,
        expectedStatus,
        memoryModel,
        deadline);
  }

  /** With another budget. */
  public Settings within(@Nullable Long mostRuns, @Nullable Duration mostTime, int ownJobs) {
    return new Settings(
        stopsAtFirstFailure,
        strategy,
        seed,
        mostRuns,
        mostTime,
        patience,
        runLimit,
        ownJobs,
        shard,
        inputs,
        dictionary,
        expectedStatus,
        memoryModel,
        deadline);
  }

  public boolean isPass(Outcome outcome) {
    return outcome.exitedWith(expectedStatus);
  }

  /** Whether its one run is only to show what the program is like. */
  boolean isFirstLook() {
    return runs != null && runs == 1;
  }

  public boolean isFuzzing() {
    return !inputs.isEmpty();
  }
}

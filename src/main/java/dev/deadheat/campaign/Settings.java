package dev.deadheat.campaign;

import dev.deadheat.model.Input;
import dev.deadheat.model.Shard;
import dev.deadheat.search.Search;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What the user asked of a search.
 *
 * @param runLimit how long one run may take; null to learn that from the first
 * @param inputs the first inputs; empty unless inputs are fuzzed
 */
public record Settings(
    boolean stopsAtFirstFailure,
    Search.Name strategy,
    long seed,
    @Nullable Long runs,
    @Nullable Duration time,
    Duration patience,
    @Nullable Duration runLimit,
    int jobs,
    Shard shard,
    List<Input> inputs,
    List<byte[]> dictionary) {

  boolean isFuzzing() {
    return !inputs.isEmpty();
  }
}

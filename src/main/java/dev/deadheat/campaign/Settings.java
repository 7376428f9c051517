package dev.deadheat.campaign;

import dev.deadheat.search.Search;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * What the user asked of a search.
 *
 * @param runLimit how long one run may take; null to learn that from the first
 */
public record Settings(
    boolean stopsAtFirstFailure,
    Search.Name strategy,
    long seed,
    @Nullable Long runs,
    @Nullable Duration time,
    Duration patience,
    @Nullable Duration runLimit) {}

package dev.deadheat.model.finding;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** The locks of one ELF file, ready to be shown. Addresses are those in the file. */
public record LockListing(
    List<Pair> pairs,
    List<Long> acquiringInstructions,
    List<Long> retryInstructions,
    int functionCount) {
  /** The name is null where the file has no symbol. */
  public record Function(long entry, @Nullable String name) {}

  public record Pair(Function lock, Function unlock, String kind) {}
}

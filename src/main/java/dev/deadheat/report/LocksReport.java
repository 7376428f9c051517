package dev.deadheat.report;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.deadheat.model.finding.LockListing;
import dev.deadheat.model.finding.LockListing.Function;
import dev.deadheat.model.finding.LockListing.Pair;
import java.util.List;

/** Shows a file's locks as a table or as JSON. */
public final class LocksReport {
  /** A longer name pushes the rest of its own row aside, and not every row's. */
  private static final int WIDEST_COLUMN = 42;

  private static final int KIND_WIDTH = 14;

  private LocksReport() {}

  public static String text(LockListing listing) {
    if (listing.functionCount() == 0) {
      return "no locks: the file has no code to load. Name a linked program or library.\n";
    }
    return "%s among %s\n\n%sCounting inlined code: %s for taking locks, %s in optimistic retry loops.\n"
        .formatted(
            Text.counted(listing.pairs().size(), "lock function"),
            Text.counted(listing.functionCount(), "function"),
            listing.pairs().isEmpty() ? "" : table(listing.pairs()) + "\n",
            Text.counted(listing.acquiringInstructions().size(), "atomic"),
            listing.retryInstructions().size());
  }

  public static String json(LockListing listing) {
    ObjectNode root = JsonNodeFactory.instance.objectNode();
    ArrayNode locks = root.putArray("locks");
    for (Pair pair : listing.pairs()) {
      ObjectNode entry = locks.addObject();
      put(entry, "lock", pair.lock());
      put(entry, "unlock", pair.unlock());
      entry.put("kind", pair.kind());
    }
    ArrayNode acquiring = root.putArray("acquiringInstructions");
    listing.acquiringInstructions().forEach(address -> acquiring.add(hex(address)));
    ArrayNode retrying = root.putArray("retryInstructions");
    listing.retryInstructions().forEach(address -> retrying.add(hex(address)));
    root.put("functions", listing.functionCount());
    return root.toPrettyString() + "\n";
  }

  private static String table(List<Pair> pairs) {
    int longest = pairs.stream().mapToInt(pair -> label(pair.lock()).length()).max().orElse(0);
    int width = Math.min(longest, WIDEST_COLUMN);
    StringBuilder table = new StringBuilder(row("kind", "lock", width, "unlock"));
    pairs.forEach(
        pair -> table.append(row(pair.kind(), label(pair.lock()), width, label(pair.unlock()))));
    return table.toString();
  }

  private static String row(String kind, String lock, int width, String unlock) {
    return "  " + Text.padded(kind, KIND_WIDTH) + Text.padded(lock, width) + "  " + unlock + "\n";
  }

  private static String label(Function function) {
    String name = function.name();
    return hex(function.entry()) + (name == null ? "" : " " + Text.plain(name));
  }

  private static void put(ObjectNode entry, String field, Function function) {
    entry.put(field, hex(function.entry()));
    if (function.name() != null) {
      entry.put(field + "Name", function.name());
    }
  }

  private static String hex(long address) {
    return "0x" + Long.toHexString(address);
  }
}

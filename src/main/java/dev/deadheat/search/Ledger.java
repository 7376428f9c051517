package dev.deadheat.search;

import dev.deadheat.model.Chain;
import dev.deadheat.model.Input;
import dev.deadheat.model.Point;
import dev.deadheat.model.Site;
import dev.deadheat.model.ThreadName;
import it.unimi.dsi.fastutil.HashCommon;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The orders that a campaign has tried, and whether each could be kept. It outlives a resume. */
public final class Ledger {
  private final Map<Long, Boolean> wasKept;

  public Ledger(Map<Long, Boolean> earlier) {
    wasKept = new HashMap<>(earlier);
  }

  /** A hash that is the same in every process. */
  static long key(@Nullable Input input, List<Chain> chains) {
    long key = Objects.hashCode(input);
    for (Chain chain : chains) {
      for (Point point : chain.points()) {
        key = mixed(key, point.site()) + point.nth();
        for (Site caller : point.callers()) {
          key = mixed(key, caller);
        }
        ThreadName thread = point.thread();
        key = HashCommon.murmurHash3(key + (thread == null ? 0 : thread.path().hashCode()));
        key += point.flags().stream().mapToInt(flag -> flag.name().hashCode()).sum();
      }
      key = HashCommon.murmurHash3(key + 1);
    }
    return key;
  }

  private static long mixed(long key, Site site) {
    return HashCommon.murmurHash3(
        HashCommon.murmurHash3(key + site.module().hashCode()) + site.offset());
  }

  Optional<Boolean> wasKept(long key) {
    return Optional.ofNullable(wasKept.get(key));
  }

  void record(long key, boolean kept) {
    wasKept.put(key, kept);
  }

  public Map<Long, Boolean> entries() {
    return Collections.unmodifiableMap(wasKept);
  }
}

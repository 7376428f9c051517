package dev.deadheat.search;

import dev.deadheat.model.plan.Chain;
import dev.deadheat.model.plan.Point;
import dev.deadheat.model.plan.Site;
import dev.deadheat.model.plan.ThreadName;
import dev.deadheat.model.run.Input;
import it.unimi.dsi.fastutil.HashCommon;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The orders that a campaign has tried, and whether each could be kept. It outlives a resume. */
public final class TriedOrders {
  private final Map<Long, Boolean> wasKept;

  public TriedOrders(Map<Long, Boolean> earlier) {
    wasKept = new HashMap<>(earlier);
  }

  /** A hash that is the same in every process. */
  public static long key(@Nullable Input input, List<Chain> chains) {
    long key = Objects.hashCode(input);
    for (Chain chain : chains) {
      for (Point point : chain.points()) {
        key = mixed(key, point.site()) + point.nth();
        for (Site caller : point.callers()) {
          key = mixed(key, caller);
        }
        ThreadName thread = point.thread();
        key = HashCommon.murmurHash3(key + (thread == null ? 0 : thread.path().hashCode()));
        key += point.labels().stream().mapToInt(String::hashCode).sum();
      }
      key = HashCommon.murmurHash3(key + 1);
    }
    return key;
  }

  private static long mixed(long key, Site site) {
    return HashCommon.murmurHash3(
        HashCommon.murmurHash3(key + site.module().hashCode()) + site.offset());
  }

  public Optional<Boolean> wasKept(long key) {
    return Optional.ofNullable(wasKept.get(key));
  }

  public void record(long key, boolean kept) {
    wasKept.put(key, kept);
  }

  public Map<Long, Boolean> entries() {
    return Collections.unmodifiableMap(wasKept);
  }
}

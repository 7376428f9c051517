package dev.deadheat.runner.protocol;

import dev.deadheat.model.plan.Context;
import dev.deadheat.model.plan.Site;
import it.unimi.dsi.fastutil.longs.Long2ObjectMap;
import it.unimi.dsi.fastutil.longs.Long2ObjectOpenHashMap;
import java.util.HashMap;
import java.util.Map;

/** Makes each context once, so that those of different runs can be compared. */
public final class Contexts {
  private final Map<Site, Integer> siteIds = new HashMap<>(Map.of(Site.UNKNOWN, 0));
  private final Long2ObjectMap<Context> contexts = new Long2ObjectOpenHashMap<>();

  public synchronized Context of(Site site, Context caller) {
    int siteId = siteIds.computeIfAbsent(site, _ -> siteIds.size());
    long key = (long) caller.id() << Integer.SIZE | siteId;
    Context context = contexts.get(key);
    if (context == null) {
      context = new Context(site, caller, contexts.size() + 1, siteId);
      contexts.put(key, context);
    }
    return context;
  }
}

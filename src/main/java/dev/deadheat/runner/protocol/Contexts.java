package dev.deadheat.runner.protocol;

import dev.deadheat.model.plan.Context;
import dev.deadheat.model.plan.Site;
import it.unimi.dsi.fastutil.longs.Long2ObjectMap;
import it.unimi.dsi.fastutil.longs.Long2ObjectOpenHashMap;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Makes each context once, so that those of different runs can be compared. */
public final class Contexts {
  private final Map<Site, Integer> siteIds = new HashMap<>(Map.of(Site.UNKNOWN, 0));
  private final Map<List<Object>, Context> ofPython = new HashMap<>();
  private int count;
  private final Long2ObjectMap<Context> contexts = new Long2ObjectOpenHashMap<>();

  public synchronized Context of(Site site, Context caller) {
    int siteId = siteIds.computeIfAbsent(site, _ -> siteIds.size());
    long key = (long) caller.id() << Integer.SIZE | siteId;
    Context context = contexts.get(key);
    if (context == null) {
      context = new Context(site, caller, ++count, siteId);
      contexts.put(key, context);
    }
    return context;
  }

  synchronized Context of(Context.PythonLine line, Context caller) {
    return ofPython.computeIfAbsent(List.of(line, caller), _ -> new Context(line, caller, ++count));
  }
}

package dev.deadheat.diagnosis.orders;

import dev.deadheat.model.finding.Frame;
import dev.deadheat.model.finding.WeakOrder.Strength;
import dev.deadheat.model.plan.Context;
import dev.deadheat.model.plan.MemoryRules;
import dev.deadheat.model.plan.Point;
import dev.deadheat.model.plan.Site;
import dev.deadheat.model.probe.Probe;
import dev.deadheat.model.run.Atomic;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;

/**
 * The orders that runs have executed and that could be stronger, and where each lies in the code.
 */
final class SourceOrders {
  /** Naming is slow, and an order may have thousands. */
  private static final int MOST_CONTEXTS = 8;

  private final Function<Site, List<Frame>> frames;
  private final Set<Atomic> seen = new HashSet<>();
  private final Map<SourceOrder, Set<Point>> copies = new LinkedHashMap<>();
  private final Map<SourceOrder, List<Context>> contexts = new HashMap<>();
  private final Nearness nearness;

  SourceOrders(Function<Site, List<Frame>> frames) {
    this.frames = frames;
    nearness = new Nearness(frames);
  }

  void add(List<Atomic> atomics) {
    atomics.stream()
        .filter(atomic -> atomic.context().site().isInFile())
        .filter(seen::add)
        .forEach(this::add);
  }

  /** Without optimisation, one site in the C++ library's header serves every line that calls it. */
  private void add(Atomic atomic) {
    List<Site> sites = atomic.context().sites();
    List<String> place = new ArrayList<>();
    int depth = 0;
    boolean isWhole = false;
    for (; !isWhole && depth < Math.min(sites.size(), Point.MAX_CALLERS + 1); depth++) {
      for (Frame frame : frames.apply(sites.get(depth))) {
        if (!isWhole) {
          place.add(
              frame.file() == null
                  ? sites.get(depth).toString()
                  : frame.file() + ":" + frame.line());
          isWhole = !frame.isAtomicWrapper();
        }
      }
    }
    Point copy = new Point(sites.getFirst(), sites.subList(1, depth), null, 0, Set.of());
    for (Aspect aspect : Aspect.of(atomic.kind())) {
      SourceOrder order = new SourceOrder(place, atomic.kind(), aspect, aspect.in(atomic.orders()));
      if (!order.stronger().isEmpty()) {
        copies.computeIfAbsent(order, _ -> new LinkedHashSet<>()).add(copy);
        List<Context> known = contexts.computeIfAbsent(order, _ -> new ArrayList<>());
        if (known.size() < MOST_CONTEXTS) {
          known.add(atomic.context());
        }
      }
    }
  }

  /** Each order with its {@link Nearness} to the nearest of the steps, in rising order. */
  Map<SourceOrder, Integer> nearnessTo(List<Context> steps) {
    Map<SourceOrder, Integer> sorted = new LinkedHashMap<>();
    copies.keySet().stream()
        .map(order -> Map.entry(order, nearnessOf(order, steps)))
        .sorted(Map.Entry.comparingByValue())
        .forEach(entry -> sorted.put(entry.getKey(), entry.getValue()));
    return sorted;
  }

  private int nearnessOf(SourceOrder order, List<Context> steps) {
    return contexts.getOrDefault(order, List.of()).stream()
        .flatMap(own -> steps.stream().map(step -> nearness.of(own, step)))
        .reduce(0, Math::max);
  }

  Context contextOf(SourceOrder order) {
    return contexts.getOrDefault(order, List.of(Context.NONE)).getFirst();
  }

  MemoryRules rulesWith(Map<SourceOrder, Strength> fix) {
    List<MemoryRules.Strengthening> all = new ArrayList<>();
    fix.forEach(
        (order, needed) ->
            copies
                .getOrDefault(order, Set.of())
                .forEach(
                    copy ->
                        all.add(
                            new MemoryRules.Strengthening(copy, order.aspect().bitsOf(needed)))));
    return new MemoryRules(
        MemoryRules.Kind.C11, true, all.subList(0, Math.min(all.size(), Probe.MAX_STRENGTHENINGS)));
  }
}

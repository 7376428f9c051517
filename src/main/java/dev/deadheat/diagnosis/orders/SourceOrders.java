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
  private final Function<Site, List<Frame>> frames;
  private final Set<Atomic> seen = new HashSet<>();
  private final Map<SourceOrder, Set<Point>> copies = new LinkedHashMap<>();
  private final Map<SourceOrder, Context> examples = new HashMap<>();

  SourceOrders(Function<Site, List<Frame>> frames) {
    this.frames = frames;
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
    boolean isOwn = false;
    for (; !isOwn && depth < Math.min(sites.size(), Point.MAX_CALLERS + 1); depth++) {
      for (Frame frame : frames.apply(sites.get(depth))) {
        if (!isOwn) {
          place.add(
              frame.file() == null
                  ? sites.get(depth).toString()
                  : frame.file() + ":" + frame.line());
          isOwn = frame.isOwnSource() || frame.file() == null;
        }
      }
    }
    Point copy = new Point(sites.getFirst(), sites.subList(1, depth), null, 0, Set.of());
    for (Aspect aspect : Aspect.of(atomic.kind())) {
      SourceOrder order = new SourceOrder(place, atomic.kind(), aspect, aspect.in(atomic.orders()));
      if (!order.stronger().isEmpty()) {
        copies.computeIfAbsent(order, _ -> new LinkedHashSet<>()).add(copy);
        examples.putIfAbsent(order, atomic.context());
      }
    }
  }

  /** In the order of their first execution. */
  List<SourceOrder> all() {
    return List.copyOf(copies.keySet());
  }

  Context contextOf(SourceOrder order) {
    return examples.getOrDefault(order, Context.NONE);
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

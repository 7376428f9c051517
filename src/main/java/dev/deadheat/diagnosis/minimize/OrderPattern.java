package dev.deadheat.diagnosis.minimize;

import dev.deadheat.model.plan.Chain;
import dev.deadheat.model.plan.Point;
import dev.deadheat.model.plan.Site;
import dev.deadheat.model.plan.ThreadName;
import dev.deadheat.model.run.Step;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;

/** Looks for an order among the steps of a run. It makes no runs. */
final class OrderPattern {
  /** Beyond this many tries, a run counts as not keeping to the order. */
  private static final int MOST_BINDINGS = 100_000;

  private static final int NEVER = Integer.MAX_VALUE;

  /** The thread of the run that stands for one of the order, and how many laps later it is. */
  private record Binding(ThreadName thread, int laps) {}

  private record Arrival(ThreadName thread, Site site, int nth) {}

  private final List<Chain> order;
  private final List<Point> points;
  private final List<Step> trace;
  private final Map<Arrival, Integer> times = new HashMap<>();
  private final Map<ThreadName, Set<Binding>> candidates = new LinkedHashMap<>();
  private final Map<ThreadName, Binding> bound = new HashMap<>();
  private int bindings;

  private OrderPattern(List<Chain> order, List<Step> trace) {
    this.order = order;
    this.trace = trace;
    points = Chain.pointsOf(order).toList();
    Set<Site> sites = points.stream().map(Point::site).collect(Collectors.toSet());
    for (int time = 0; time < trace.size(); time++) {
      Step step = trace.get(time);
      if (step.canBeHeld() && sites.contains(step.site())) {
        times.put(new Arrival(step.thread().name(), step.site(), step.nth()), time);
      }
    }
    for (Point point : points) {
      ThreadName thread = point.thread();
      if (thread != null) {
        candidates.computeIfAbsent(thread, _ -> new LinkedHashSet<>()).add(new Binding(thread, 0));
      }
    }
  }

  /** With the very threads and arrivals that the order names. */
  static boolean isKept(List<Chain> order, List<Step> trace) {
    return new OrderPattern(order, trace).matches();
  }

  /** Any thread that comes to the same sites may play a part, in any lap of its loop. */
  static boolean isKeptByAnyThreads(List<Chain> order, List<Step> trace) {
    OrderPattern pattern = new OrderPattern(order, trace);
    Set<Site> sitesOfTurn = new HashSet<>();
    // Threads overtake each other where the turn passes, so other laps need not be tried.
    for (List<Step> steps : List.of(trace, trace.reversed())) {
      ThreadName running = null;
      for (Step step : steps) {
        if (!step.thread().name().equals(running)) {
          running = step.thread().name();
          sitesOfTurn.clear();
        }
        if (step.canBeHeld() && sitesOfTurn.add(step.site())) {
          pattern.offer(step);
        }
      }
    }
    return pattern.matches();
  }

  private void offer(Step step) {
    for (Point point : points) {
      Set<Binding> own = candidates.get(point.thread());
      if (own != null && point.site().equals(step.site())) {
        own.add(new Binding(step.thread().name(), step.nth() - Math.max(point.nth(), 1)));
      }
    }
  }

  private boolean matches() {
    return bind(new ArrayList<>(candidates.keySet()));
  }

  private boolean bind(List<ThreadName> unbound) {
    if (!order.stream().filter(this::isBound).allMatch(this::holds)) {
      return false;
    }
    if (unbound.isEmpty()) {
      return true;
    }
    ThreadName next = unbound.getFirst();
    for (Binding binding : candidates.getOrDefault(next, Set.of())) {
      if (++bindings <= MOST_BINDINGS && !isTaken(binding.thread())) {
        bound.put(next, binding);
        if (bind(unbound.subList(1, unbound.size()))) {
          return true;
        }
        bound.remove(next);
      }
    }
    return false;
  }

  private boolean isTaken(ThreadName thread) {
    return bound.values().stream().anyMatch(binding -> binding.thread().equals(thread));
  }

  private boolean isBound(Chain chain) {
    return chain.points().stream()
        .allMatch(point -> point.thread() == null || bound.containsKey(point.thread()));
  }

  /** The later step need not have been taken. */
  private boolean holds(Chain chain) {
    int first = timeOf(chain.first(), chain.last());
    if (first == NEVER || first < 0) {
      return false;
    }
    return chain.isChoice()
        ? Objects.equals(trace.get(first).choice(), chain.first().choice())
        : chain.points().size() == 1 || first < timeOf(chain.last(), chain.first());
  }

  /** A point for any thread leaves out the one that the other point names. */
  private int timeOf(Point point, Point other) {
    Binding binding = bound.get(point.thread());
    if (binding != null) {
      int nth = Math.max(point.nth(), 1) + binding.laps();
      return nth < 1
          ? -1
          : times.getOrDefault(new Arrival(binding.thread(), point.site(), nth), NEVER);
    }
    Binding named = bound.get(other.thread());
    return times.entrySet().stream()
        .filter(each -> each.getKey().site().equals(point.site()))
        .filter(each -> named == null || !named.thread().equals(each.getKey().thread()))
        .mapToInt(Map.Entry::getValue)
        .min()
        .orElse(NEVER);
  }
}

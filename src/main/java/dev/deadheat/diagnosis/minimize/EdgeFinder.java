package dev.deadheat.diagnosis.minimize;

import dev.deadheat.analysis.races.Catalog;
import dev.deadheat.model.plan.Chain;
import dev.deadheat.model.plan.Choice;
import dev.deadheat.model.plan.Point;
import dev.deadheat.model.plan.Site;
import dev.deadheat.model.plan.ThreadName;
import dev.deadheat.model.run.Failure;
import dev.deadheat.model.run.LoadedModule;
import dev.deadheat.model.run.Step;
import dev.deadheat.model.run.StepKind;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Reads from a failing run every order between threads that might be the cause. */
final class EdgeFinder {
  private static final int LONGEST_ACCESS_BY_WORDS = 256;
  private static final int MOST_READERS = 8;
  private static final int MOST_LONG_ACCESSES = 64;
  private static final int MOST_RIVAL_THREADS = 4;
  private static final int LAST_OF_LIKE_EDGES = 8;
  private static final int STEPS_WITH_RIVALS = 256;
  private static final int MOST_STEPS_AHEAD = 16;

  /** The last write of a word, or use of an object, and the reads since. */
  private static final class Word {
    @Nullable Step writer;

    /** For each thread that has been here, the first write by another since; null if none yet. */
    final Map<Integer, @Nullable Step> intruders = new HashMap<>();

    final Map<Integer, Step> readers = new LinkedHashMap<>();
  }

  private record Arrival(ThreadName thread, Site site) {}

  private final Catalog catalog;
  private final Map<Chain, Edge> edges = new LinkedHashMap<>();
  private final TreeMap<Long, Word> words = new TreeMap<>();
  private final Deque<Step> longAccesses = new ArrayDeque<>();
  private final Map<Arrival, Integer> arrivals = new HashMap<>();
  private final Map<Integer, Step> lastSteps = new HashMap<>();
  private final Map<String, Boolean> areRuntimes = new HashMap<>();
  private final List<List<Step>> escapes;

  /** Where an attempt on a lock has been refused, and so does not wait for the release. */
  private final Set<Site> tries = new HashSet<>();

  /**
   * A chain across processes is dear, and of use only if they have been seen to share something.
   */
  private boolean crossesProcesses;

  private EdgeFinder(Catalog catalog, List<List<Step>> escapes) {
    this.catalog = catalog;
    this.escapes = escapes;
  }

  /**
   * In order of time. {@code escapes} are the steps of runs that kept to all edges and yet did not
   * fail. They show what the failing run cannot: the steps that its threads had not come to, and
   * locks that are only tried.
   */
  static List<Edge> find(
      List<Step> trace, @Nullable Failure failure, Catalog catalog, List<List<Step>> escapes) {
    return new EdgeFinder(catalog, escapes).read(trace, failure, false);
  }

  /**
   * Of the steps from {@code start} on. Each passing of the turn is an edge too, so that together
   * they fix the run even where no conflict shows what matters.
   */
  static List<Edge> findFrom(
      int start,
      List<Step> trace,
      @Nullable Failure failure,
      Catalog catalog,
      List<List<Step>> escapes) {
    EdgeFinder finder = new EdgeFinder(catalog, escapes);
    trace.subList(0, start).stream().filter(Step::canBeHeld).forEach(finder::countArrival);
    return finder.read(trace.subList(start, trace.size()), failure, true);
  }

  private List<Edge> read(List<Step> trace, @Nullable Failure failure, boolean isFromPrefix) {
    List<Step> steps =
        trace.stream()
            .filter(step -> step.canBeHeld() && step.kind() != StepKind.CALL_ERROR)
            .filter(step -> !isRuntimesOwn(step) || step.equals(trace.getLast()))
            .toList();
    Stream.concat(steps.stream(), escapes.stream().flatMap(List::stream))
        .filter(EdgeFinder::isRefused)
        .forEach(step -> tries.add(step.site()));
    crossesProcesses =
        CallEdges.areAcrossProcesses(
            Stream.concat(
                steps.stream(), Stream.ofNullable(failure).flatMap(Failure::stepsAtFault)));
    for (int time = 0; time < steps.size(); time++) {
      Step step = steps.get(time);
      if (isFromPrefix && time > 0) {
        addTurn(steps.get(time - 1), step, time);
      }
      addConflicts(step, Edge.Kind.CONFLICT, time);
      remember(step);
      addChoice(step, time);
      if (time >= steps.size() - STEPS_WITH_RIVALS || (isFromPrefix && time < STEPS_WITH_RIVALS)) {
        addRivals(step, time);
      }
    }
    ForkEdges.find(steps, failure).forEach(this::add);
    CallEdges.find(steps).forEach(this::add);
    if (failure != null && !steps.isEmpty()) {
      addPending(failure, steps.getLast(), steps.size());
      if (failure.kind() == Failure.Kind.USE_AFTER_RETURN) {
        // A return is no step, so the access waits until the frame's owner can get no further.
        add(steps.getLast(), Point.Flag.LAST, Edge.Kind.CONFLICT, steps.size());
      }
    }
    if (!steps.isEmpty()) {
      escapes.forEach(escape -> addStepsAhead(escape, steps.getLast(), steps.size()));
    }
    List<Edge> all = edges.values().stream().sorted(Comparator.comparingInt(Edge::time)).toList();
    return thinned(isFromPrefix ? SpinEdges.without(steps, all) : all);
  }

  /**
   * An access of a language's runtime to what no other thread shares, which tells a reader nothing.
   */
  private boolean isRuntimesOwn(Step step) {
    return (step.kind() == StepKind.READ || step.kind() == StepKind.WRITE)
        && areRuntimes.computeIfAbsent(
            step.site().module(), module -> !new LoadedModule(module, true, 1).isOwn())
        && !catalog.sharedSites().contains(step.site());
  }

  /**
   * A loop over a buffer gives thousands of like edges, of which the first and last few say all.
   */
  private static List<Edge> thinned(List<Edge> edges) {
    Set<Edge> kept = new HashSet<>();
    for (List<Edge> alike :
        edges.stream().collect(Collectors.groupingBy(EdgeFinder::withoutArrivals)).values()) {
      kept.add(alike.getFirst());
      kept.addAll(alike.subList(Math.max(0, alike.size() - LAST_OF_LIKE_EDGES), alike.size()));
    }
    return edges.stream().filter(kept::contains).toList();
  }

  private static List<Point> withoutArrivals(Edge edge) {
    return edge.chain().points().stream()
        .map(point -> new Point(point.site(), List.of(), point.thread(), 0, Set.of()))
        .toList();
  }

  private void addTurn(Step last, Step next, int time) {
    if (last.thread().number() != next.thread().number()) {
      add(Point.at(last), Point.at(next), Edge.Kind.FRONTIER, time);
    }
  }

  private void addChoice(Step step, int time) {
    Choice choice = step.choice();
    if (choice != null) {
      Chain chain = Chain.choosing(step, choice);
      edges.put(chain, new Edge(chain, Edge.Kind.CHOICE, time));
    }
  }

  private void add(Step step, Point.Flag flag, Edge.Kind kind, int time) {
    Chain chain = Chain.of(Point.at(step).with(flag));
    edges.put(chain, new Edge(chain, kind, time));
  }

  private void addConflicts(Step step, Edge.Kind kind, int time) {
    if (!isOrdered(step)) {
      return;
    }
    List<Step> earlier = new ArrayList<>(longAccesses);
    for (Word word : wordsOf(step).values()) {
      if (word.writer != null) {
        earlier.add(word.writer);
      }
      earlier.addAll(word.readers.values());
      // With this the threads that wrote in between need not be part of the story.
      Step intruder = word.intruders.get(step.thread().number());
      if (intruder != null && step.kind().isAccess()) {
        earlier.add(intruder);
      }
    }
    for (Step other : earlier) {
      if (!other.thread().name().equals(step.thread().name()) && conflict(other, step)) {
        add(Point.at(other), Point.at(step), kind, time);
      }
    }
  }

  private Map<Long, Word> wordsOf(Step step) {
    return words.subMap(keyOf(step.address()), true, lastKeyOf(step), true);
  }

  /** Four bytes, so that neighbouring ints do not hide each other's history. */
  private static long keyOf(long address) {
    return address >>> 2;
  }

  private static long lastKeyOf(Step step) {
    return keyOf(step.address()) + keyOf((step.address() & 3) + step.size() - 1);
  }

  private void countArrival(Step step) {
    arrivals.put(new Arrival(step.thread().name(), step.site()), step.nth());
    lastSteps.put(step.thread().number(), step);
  }

  private void remember(Step step) {
    countArrival(step);
    if (!isOrdered(step)) {
      return;
    }
    if (step.size() > LONGEST_ACCESS_BY_WORDS) {
      longAccesses.addLast(step);
      if (longAccesses.size() > MOST_LONG_ACCESSES) {
        longAccesses.removeFirst();
      }
      return;
    }
    for (long key = keyOf(step.address()); key <= lastKeyOf(step); key++) {
      Word word = words.computeIfAbsent(key, _ -> new Word());
      if (!isShared(step)) {
        word.writer = step;
        word.readers.clear();
        word.intruders.replaceAll((_, first) -> first == null ? step : first);
      } else if (word.readers.size() < MOST_READERS
          || word.readers.containsKey(step.thread().number())) {
        word.readers.put(step.thread().number(), step);
      }
      if (word.intruders.size() < MOST_READERS
          || word.intruders.containsKey(step.thread().number())) {
        word.intruders.put(step.thread().number(), null);
      }
    }
  }

  /** What did not happen matters too: a write that would have mended the value, say. */
  private void addRivals(Step step, int time) {
    for (Site rival : catalog.rivalsOf(step.site())) {
      List<ThreadName> threads =
          catalog.arrivalsAt(rival).keySet().stream()
              .filter(
                  thread ->
                      !thread.equals(step.thread().name())
                          && (Step.isRunWide(step.address())
                              || thread.sharesMemoryWith(step.thread().name())))
              .toList();
      if (threads.size() > 1
          && threads.stream()
              .noneMatch(thread -> arrivals.containsKey(new Arrival(thread, rival)))) {
        add(Point.at(step), Point.anyThreadAt(rival).with(Point.Flag.EVERY), Edge.Kind.RIVAL, time);
        continue;
      }
      for (ThreadName thread : threads.subList(0, Math.min(threads.size(), MOST_RIVAL_THREADS))) {
        int next = arrivals.getOrDefault(new Arrival(thread, rival), 0) + 1;
        if (next <= catalog.arrivalsAt(rival).getOrDefault(thread, 0L)) {
          Point point = new Point(rival, List.of(), thread, next, Set.of());
          add(Point.at(step), point, Edge.Kind.RIVAL, time);
        }
      }
    }
  }

  private void addPending(Failure failure, Step lastStep, int end) {
    for (Failure.PendingStep pending : failure.others()) {
      Step step = pending.step();
      Step taken = lastSteps.get(step.thread().number());
      // A wait on a condition is recorded when it begins.
      if (!step.canBeHeld() || (taken != null && Point.at(taken).equals(Point.at(step)))) {
        continue;
      }
      addConflicts(step, failure.isStuck() ? Edge.Kind.CONFLICT : Edge.Kind.PENDING_CONFLICT, end);
      if (pending.isBlocked() && step.kind() == StepKind.READ_LOCK) {
        // A lock may keep readers out once a writer waits for it.
        failure.others().stream()
            .map(Failure.PendingStep::step)
            .filter(
                other -> other.kind() == StepKind.LOCK && other.canBeHeld() && other.overlaps(step))
            .forEach(writer -> add(Point.at(writer), Point.at(step), Edge.Kind.CONFLICT, end));
      }
      if (!pending.isBlocked() && step.thread().number() != lastStep.thread().number()) {
        add(Point.at(lastStep), Point.at(step), Edge.Kind.FRONTIER, end);
      }
    }
  }

  /**
   * A thread that had yet to start, or to return from a wait, has no pending step to be held at.
   * Another run shows what it does next.
   */
  private void addStepsAhead(List<Step> escape, Step lastStep, int end) {
    Map<ThreadName, Integer> counts = new HashMap<>();
    for (Step step : escape) {
      ThreadName thread = step.thread().name();
      if (!step.canBeHeld()
          || step.nth() <= arrivals.getOrDefault(new Arrival(thread, step.site()), 0)
          || counts.merge(thread, 1, Integer::sum) > MOST_STEPS_AHEAD) {
        continue;
      }
      addConflicts(step, Edge.Kind.PENDING_CONFLICT, end);
      if (!thread.equals(lastStep.thread().name())) {
        add(Point.at(lastStep), Point.at(step), Edge.Kind.FRONTIER, end);
      }
    }
  }

  private void add(Point before, Point after, Edge.Kind kind, int time) {
    ThreadName first = before.thread();
    ThreadName second = after.thread();
    if (crossesProcesses || first == null || second == null || first.sharesMemoryWith(second)) {
      add(new Edge(Chain.of(before, after), kind, time));
    }
  }

  private void add(Edge edge) {
    edges.merge(
        edge.chain(), edge, (old, _) -> old.kind().compareTo(edge.kind()) >= 0 ? old : edge);
  }

  /**
   * A release is in order with the acquisitions already. Only a try, or the lock's end, can
   * overtake it.
   */
  private boolean conflict(Step a, Step b) {
    if (!a.overlaps(b)) {
      return false;
    }
    if (a.kind().isOnFile()) {
      return a.conflictsOnFile(b);
    }
    if (tries.contains(a.site()) || tries.contains(b.site())) {
      return !(isRefused(a) && isRefused(b));
    }
    boolean hasRelease = a.kind() == StepKind.UNLOCK || b.kind() == StepKind.UNLOCK;
    return hasRelease ? a.couldRace(b) : !(isShared(a) && isShared(b));
  }

  private static boolean isRefused(Step step) {
    return step.role() == Step.Role.REFUSED;
  }

  private static boolean isOrdered(Step step) {
    return step.size() > 0
        && (step.kind().isAccess()
            || step.usesObject()
            || step.kind().isAcquisition()
            || step.kind() == StepKind.SYNC
            || step.kind() == StepKind.IO
            || step.kind() == StepKind.CLOSE
            || step.kind() == StepKind.ALLOCATE
            || step.kind().isOnFile());
  }

  private static boolean isShared(Step step) {
    return step.kind().isRead()
        || step.kind() == StepKind.FILE_READ
        || step.kind() == StepKind.READ_LOCK
        || step.kind() == StepKind.UNLOCK
        || isRefused(step);
  }
}

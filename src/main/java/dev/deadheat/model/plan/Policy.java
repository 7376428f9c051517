package dev.deadheat.model.plan;

import dev.deadheat.model.Labelled;
import dev.deadheat.model.probe.Probe;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * How a run picks the next thread where no point does.
 *
 * @param depth for PCT, one more than the number of priority changes; for bursts, how rare the
 *     sites that end one are
 * @param window the switch points at which a thread may be preempted
 * @param slice virtual nanoseconds after which a thread lets the others run
 * @param watched sites whose plain accesses are switch points too
 * @param walk what a weighted walk needs
 * @param calls the calls inside which threads are held
 * @param decisions those that a systematic run begins with
 */
public record Policy(
    Kind kind,
    long seed,
    int depth,
    Window window,
    long slice,
    Set<Site> watched,
    Walk walk,
    CallControl calls,
    Decisions decisions) {

  public Policy(
      Kind kind,
      long seed,
      int depth,
      Window window,
      long slice,
      Set<Site> watched,
      Walk walk,
      CallControl calls) {
    this(kind, seed, depth, window, slice, watched, walk, calls, Decisions.NONE);
  }

  public Policy(
      Kind kind, long seed, int depth, Window window, long slice, Set<Site> watched, Walk walk) {
    this(kind, seed, depth, window, slice, watched, walk, CallControl.NONE);
  }

  /** Long enough to make switching cheap, short enough to overlap all but the briefest threads. */
  public static final long USUAL_SLICE = Probe.USUAL_SLICE;

  /** The probe finds each by its name, in probe/sched/policies. The label is for files. */
  public enum Kind implements Labelled {
    /** No scheduler at all: the threads run as they would without Deadheat. */
    PLAIN("FREE"),
    NON_PREEMPTIVE("CALM"),
    POS("PARTIAL_ORDER"),
    SURW("WALK"),
    PCT("PRIORITY"),
    BURSTS("BURSTS"),
    /** For the exhaustive search. */
    SYSTEMATIC("SYSTEMATIC");

    private final String label;

    Kind(String label) {
      this.label = label;
    }

    @Override
    public String label() {
      return label;
    }

    /** Whether its seed alone decides the order, so that it is worth sampling. */
    public boolean isRandom() {
      return this != PLAIN && this != NON_PREEMPTIVE && this != BURSTS && this != SYSTEMATIC;
    }
  }

  /**
   * As probe/sched/systematic.h has them.
   *
   * @param hints the threads that are to follow, where they can
   */
  public record Decisions(List<Integer> planned, List<Integer> hints) {
    public static final Decisions NONE = new Decisions(List.of(), List.of());
  }

  public record Window(long start, long length) {}

  /** The sites of one variable, and how often each thread is expected to pass them. */
  public record Walk(Set<Site> focus, Map<ThreadName, Long> weights) {
    public static final Walk NONE = new Walk(Set.of(), Map.of());
  }

  public Policy withSlice(long other) {
    return new Policy(kind, seed, depth, window, other, watched, walk, calls, decisions);
  }

  public Policy watching(Set<Site> sites) {
    return new Policy(kind, seed, depth, window, slice, sites, walk, calls, decisions);
  }

  public Policy controlling(CallControl other) {
    return new Policy(kind, seed, depth, window, slice, watched, walk, other, decisions);
  }

  public static Policy systematic(Set<Site> watched, Decisions decisions) {
    Window all = new Window(0, Integer.MAX_VALUE);
    return new Policy(
        Kind.SYSTEMATIC, 0, 0, all, USUAL_SLICE, watched, Walk.NONE, CallControl.NONE, decisions);
  }

  public static Policy plain() {
    return new Policy(Kind.PLAIN, 0, 0, new Window(0, 0), 0, Set.of(), Walk.NONE);
  }

  public static Policy nonPreemptive(long seed) {
    return new Policy(
        Kind.NON_PREEMPTIVE, seed, 0, new Window(0, 0), USUAL_SLICE, Set.of(), Walk.NONE);
  }
}

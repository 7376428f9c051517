package dev.deadheat.analysis.races;

import dev.deadheat.analysis.locks.FoundLocks;
import dev.deadheat.analysis.locks.LockCycle;
import dev.deadheat.analysis.locks.LockOrder;
import dev.deadheat.analysis.locks.Lookahead;
import dev.deadheat.model.plan.Plan;
import dev.deadheat.model.plan.Site;
import dev.deadheat.model.plan.ThreadName;
import dev.deadheat.model.probe.Probe;
import dev.deadheat.model.run.Step;
import dev.deadheat.model.run.TraceSink;
import it.unimi.dsi.fastutil.longs.Long2ObjectMap;
import it.unimi.dsi.fastutil.longs.Long2ObjectOpenHashMap;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;
import java.util.stream.Stream;

/** Follows the steps of one run, and adds what they show to the catalog. */
public final class TraceAnalysis implements TraceSink {
  /** Vector clocks grow with the square of this. Later threads are left to the random policies. */
  private static final int MOST_THREADS = 4096;

  private final Catalog catalog;
  private final Plan plan;
  private final PairFinder pairs;
  private final Lookahead lookahead;
  private final AccessHistory history = new AccessHistory();
  private final LockOrder lockOrder = new LockOrder();
  private final WakeCandidates wakings = new WakeCandidates();
  private final UnguardedSignals unguardedSignals = new UnguardedSignals();
  private final BorrowedFrames borrowedFrames = new BorrowedFrames();
  private final Forks forks = new Forks();
  private final HandlerRivals handlerRivals;
  private final Unloads unloads = new Unloads();
  private final Map<ThreadName, ThreadState> forkers = new HashMap<>();
  private final Long2ObjectMap<ThreadState> exited = new Long2ObjectOpenHashMap<>();
  private final BitSet joined = new BitSet();
  private final List<ThreadState> threads = new ArrayList<>();
  private final Long2ObjectMap<ThreadState> unjoined = new Long2ObjectOpenHashMap<>();
  private final Long2ObjectMap<VectorClock> objectClocks = new Long2ObjectOpenHashMap<>();
  private final Long2ObjectMap<Step> lastArrivals = new Long2ObjectOpenHashMap<>();

  private final BiConsumer<Access, Access> rivals = this::consider;

  private long stepCount;
  private long time;
  private boolean leftThreadsRunning;

  TraceAnalysis(Catalog catalog, FoundLocks foundLocks, Plan plan) {
    this.lookahead = new Lookahead(foundLocks, new Delayed());
    this.catalog = catalog;
    this.plan = plan;
    this.handlerRivals = new HandlerRivals(plan);
    this.pairs = new PairFinder(catalog, plan);
  }

  @Override
  public void step(Step step) {
    if (step.thread().number() < MOST_THREADS) {
      stepCount++;
    }
    lookahead.step(step);
  }

  private void follow(Step step) {
    int number = step.thread().number();
    if (number >= MOST_THREADS) {
      return;
    }
    time++;

    if (step.canBeHeld() && !step.kind().isRemark()) {
      lastArrivals.put((long) step.context().siteId() << Integer.SIZE | number, step);
    }
    wakings.add(step);
    unguardedSignals.add(step);
    forks.add(step);
    borrowedFrames.add(step);
    ThreadState thread = thread(number);
    ThreadState forker = forkers.isEmpty() ? null : forkers.remove(step.thread().name());
    if (forker != null) {
      thread.follow(forker);
    }
    handlerRivals.add(step, thread);
    if (step.unloadedModule() != null) {
      unloads.add(step, lastArrivals.values(), joined::get);
    }
    switch (step.kind()) {
      case READ,
          WRITE,
          FREE,
          INIT,
          DESTROY,
          CLOSE,
          CLOSE_ON_EXEC,
          FILE_READ,
          FILE_WRITE,
          LIBRARY_LOCK ->
          history.add(thread.access(step), rivals);
      case ATOMIC_READ, ATOMIC_WRITE, SYNC -> {
        history.add(thread.access(step), rivals);
        // A kernel's atomics are mostly reference counts, which would order every call after the
        // last.
        if (step.address() >= 0) {
          exchange(thread, step);
        }
      }
      case LOCK, READ_LOCK -> {
        Access acquisition = thread.access(step);
        history.add(acquisition, rivals);
        lockOrder.add(acquisition);
        thread.acquire(step, time);
        thread.receive(clockOf(step));
      }
      case UNLOCK -> {
        if (step.usesObject()) {
          history.add(thread.access(step), rivals);
        }
        thread.release(step.address());
        thread.publish(clockOf(step));
      }
      case IO -> {
        if (step.isOnDescriptor()) {
          history.add(thread.access(step), rivals);
        } else {
          exchange(thread, step);
        }
      }
      case FORK -> {
        history.add(thread.access(step), rivals);
        if (step.value() != 0) {
          forkers.put(step.forkedChild(), thread.snapshot());
        }
      }
      case ALLOCATE -> catalog.addReuseSite(step.site());
      case CREATE -> {
        if (step.value() > 0 && step.value() < MOST_THREADS) {
          ThreadState child = thread((int) step.value());
          child.follow(thread);
          unjoined.put(step.address(), child);
        }
      }
      case JOIN -> {
        ThreadState ended =
            (Step.isRunWide(step.address()) ? exited : unjoined).remove(step.address());
        if (ended != null) {
          joined.set(ended.number);
          thread.follow(ended);
        }
      }
      case EXIT -> {
        exited.put(Probe.PROCESS_SPACE + step.value(), thread);
        long process = step.address() >>> Step.PROCESS_SHIFT;
        leftThreadsRunning |=
            unjoined.keySet().longStream().anyMatch(id -> id >>> Step.PROCESS_SHIFT == process);
      }
      case YIELD, RETURN, CALL_ERROR, SIGNAL_SOURCE, SIGNAL_MASK, SIGNAL -> {}
    }
  }

  @Override
  public void fresh(long address, long length) {
    lookahead.fresh(address, length);
  }

  @Override
  public void stack(int thread, long address, long length) {
    borrowedFrames.addStack(thread, address, length);
  }

  @Override
  public void busy(Site site, boolean isSpinning) {
    if (isSpinning) {
      catalog.busySites().keepHook(site);
    } else {
      catalog.busySites().add(site);
    }
  }

  public long stepCount() {
    return stepCount;
  }

  public Discoveries finish() {
    lookahead.flush();
    lastArrivals.values().stream()
        .sorted(Comparator.comparingInt(step -> step.thread().number()))
        .forEach(catalog::addArrivals);
    List<LockCycle> cycles =
        lockOrder.cycles().stream()
            .filter(catalog::addCycle)
            .map(cycle -> new LockCycle(cycle, plan))
            .toList();
    List<SingleStepCandidate> singleSteps =
        Stream.of(
                unguardedSignals.singleSteps(),
                // glibc wakes a thread that is alone only at its timeout.
                threads.size() > 1 ? wakings.singleSteps() : List.<SingleStepCandidate>of(),
                handlerRivals.singleSteps(),
                unloads.singleSteps(),
                borrowedFrames.singleSteps(),
                forks.singleSteps(lastArrivals.values()))
            .flatMap(Collection::stream)
            .filter(catalog::addSingleStep)
            .toList();
    return new Discoveries(pairs.candidates(), cycles, singleSteps, leftThreadsRunning);
  }

  private final class Delayed implements Lookahead.Receiver {
    @Override
    public void step(Step step) {
      follow(step);
    }

    @Override
    public void fresh(long address, long length) {
      history.forget(address, length);
    }

    @Override
    public void beginHold(Step acquisition) {
      if (acquisition.thread().number() < MOST_THREADS) {
        thread(acquisition.thread().number()).acquire(acquisition, time);
      }
    }

    @Override
    public void endHold(Step atomic) {
      if (atomic.thread().number() < MOST_THREADS) {
        thread(atomic.thread().number()).release(atomic.address());
      }
    }
  }

  private void consider(Access earlier, Access later) {
    if (earlier.thread() == later.thread()) {
      handlerRivals.consider(earlier, later);
    } else {
      pairs.consider(earlier, later, threads.get(later.thread()));
    }
  }

  private void exchange(ThreadState thread, Step step) {
    VectorClock clock = clockOf(step);
    thread.receive(clock);
    if (!step.kind().isRead()) {
      thread.publish(clock);
    }
  }

  private VectorClock clockOf(Step step) {
    return objectClocks.computeIfAbsent(step.address(), _ -> new VectorClock());
  }

  private ThreadState thread(int number) {
    while (threads.size() <= number) {
      threads.add(new ThreadState(threads.size()));
    }
    return threads.get(number);
  }
}

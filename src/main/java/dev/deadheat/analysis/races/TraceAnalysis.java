package dev.deadheat.analysis.races;

import dev.deadheat.analysis.locks.FoundLocks;
import dev.deadheat.analysis.locks.LockCycle;
import dev.deadheat.analysis.locks.LockOrder;
import dev.deadheat.analysis.locks.Lookahead;
import dev.deadheat.model.plan.Plan;
import dev.deadheat.model.plan.Site;
import dev.deadheat.model.run.Step;
import dev.deadheat.model.run.TraceSink;
import it.unimi.dsi.fastutil.longs.Long2ObjectMap;
import it.unimi.dsi.fastutil.longs.Long2ObjectOpenHashMap;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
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

    if (step.canBeHeld()) {
      lastArrivals.put((long) step.context().siteId() << Integer.SIZE | number, step);
    }
    wakings.add(step);
    unguardedSignals.add(step);
    forks.add(step);
    borrowedFrames.add(step);
    ThreadState thread = thread(number);
    switch (step.kind()) {
      case READ, WRITE, FREE, INIT, DESTROY -> history.add(thread.access(step), rivals);
      case ATOMIC_READ, ATOMIC_WRITE, SYNC -> {
        history.add(thread.access(step), rivals);
        exchange(thread, step);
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
      case IO -> exchange(thread, step);
      case CREATE -> {
        if (step.value() > 0 && step.value() < MOST_THREADS) {
          ThreadState child = thread((int) step.value());
          child.follow(thread);
          unjoined.put(step.address(), child);
        }
      }
      case JOIN -> {
        ThreadState ended = unjoined.remove(step.address());
        if (ended != null) {
          thread.follow(ended);
        }
      }
      case EXIT -> {
        long process = step.address() >>> Step.PROCESS_SHIFT;
        leftThreadsRunning |=
            unjoined.keySet().longStream().anyMatch(id -> id >>> Step.PROCESS_SHIFT == process);
      }
      case YIELD, FORK -> {}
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
                wakings.singleSteps(),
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
    pairs.consider(earlier, later, threads.get(later.thread()));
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

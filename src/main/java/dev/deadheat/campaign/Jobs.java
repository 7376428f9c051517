package dev.deadheat.campaign;

import dev.deadheat.model.BadInputException;
import dev.deadheat.model.Shortage;
import dev.deadheat.model.plan.Plan;
import dev.deadheat.model.run.LoadedModule;
import dev.deadheat.model.run.Outcome;
import dev.deadheat.model.run.RunOptions;
import dev.deadheat.model.run.Step;
import dev.deadheat.model.run.TraceSink;
import dev.deadheat.runner.Target;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.locks.Condition;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReadWriteLock;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Lets several threads search at once, each with a target of its own. One lock guards the whole
 * campaign, and is let go only while a run of the search is under way.
 *
 * <p>Runs that are made through {@link Target}, as diagnosis does, have the machine to themselves.
 * So a failure that two runs cause by sharing a port or a file does not repeat.
 */
final class Jobs implements Target {
  private final ReentrantLock lock = new ReentrantLock();
  private final Condition changed = lock.newCondition();
  private final Target first;
  private final Supplier<Target> twins;
  private final List<Target> made = new ArrayList<>();
  private final Map<Thread, Target> targets = new HashMap<>();
  private final Map<String, LoadedModule> modules = new LinkedHashMap<>();
  private final Set<String> blindSpots = new LinkedHashSet<>();
  private @Nullable ReadWriteLock machine;
  private @Nullable Thread soloThread;
  private @Nullable Throwable fault;
  private int running;
  private int working = 1;
  private boolean areSeveralAllowed = true;

  /** The calling thread is the first job, and has the lock until it closes this. */
  Jobs(Target first, Supplier<Target> twins) {
    this.first = first;
    this.twins = twins;
    targets.put(Thread.currentThread(), first);
    lock.lock();
  }

  /** With other campaigns; see {@link Membership}. */
  void shareMachine(@Nullable ReadWriteLock shared) {
    machine = shared;
  }

  /** Each job takes steps until one returns false. Returns when all have ended. */
  void repeat(int count, BooleanSupplier step) {
    for (; working < count; working++) {
      Thread.ofPlatform().start(() -> assist(step));
    }
    work(step, () -> true);
    while (working > 1) {
      changed.awaitUninterruptibly();
    }
    // If the jobs have used up the descriptors, saving the result needs some back.
    closeTwins();
    switch (fault) {
      case null -> {}
      case RuntimeException exception -> throw exception;
      default -> throw new IllegalStateException(fault);
    }
  }

  private void assist(BooleanSupplier step) {
    lock.lock();
    try {
      work(step, () -> areSeveralAllowed);
    } finally {
      working--;
      changed.signalAll();
      lock.unlock();
    }
  }

  private void work(BooleanSupplier step, BooleanSupplier isWanted) {
    try {
      do {
        endSolo();
        awaitOthersSolo();
      } while (fault == null && isWanted.getAsBoolean() && step.getAsBoolean());
    } catch (RuntimeException | Error thrown) {
      fault = fault == null ? thrown : fault;
    } finally {
      endSolo();
    }
  }

  private void endSolo() {
    if (Thread.currentThread().equals(soloThread)) {
      soloThread = null;
      if (machine != null) {
        machine.writeLock().unlock();
      }
      changed.signalAll();
    }
  }

  private void awaitOthersSolo() {
    while (soloThread != null && !soloThread.equals(Thread.currentThread())) {
      changed.awaitUninterruptibly();
    }
  }

  boolean runSideBySide() {
    return (working > 1 || machine != null) && areSeveralAllowed;
  }

  int running() {
    return running;
  }

  /** Waits for the runs that are under way, and makes none side by side from now on. */
  void reduceToOne() {
    areSeveralAllowed = false;
    beginSolo();
  }

  boolean wereReduced() {
    return !areSeveralAllowed;
  }

  /** Empty if the run was refused, which may be another job's doing. */
  Optional<Outcome> runBesideOthers(Plan plan, RunOptions runOptions, TraceSink sink) {
    if (!runSideBySide()) {
      return Optional.of(run(plan, runOptions, sink));
    }
    endSolo();
    Target target = own();
    if (working == 1) {
      Outcome outcome = runSharing(target, plan, runOptions, sink);
      survey(target);
      return Optional.of(outcome);
    }
    running++;
    lock.unlock();
    Outcome outcome = null;
    try {
      outcome = runSharing(target, plan, runOptions, new LockedSink(sink, lock));
    } catch (BadInputException refusal) {
      // If another cause is real, the next run says so: it is made alone, on a fresh target.
      if (Shortage.behind(refusal).isPresent()) {
        throw refusal;
      }
    } finally {
      lock.lock();
      running--;
      changed.signalAll();
      awaitOthersSolo();
    }
    if (outcome == null) {
      targets.remove(Thread.currentThread());
      reduceToOne();
    }
    survey(target);
    return Optional.ofNullable(outcome);
  }

  private Outcome runSharing(Target target, Plan plan, RunOptions runOptions, TraceSink sink) {
    if (machine == null) {
      return target.run(plan, runOptions, sink);
    }
    Lock shared = machine.readLock();
    shared.lock();
    try {
      return target.run(plan, runOptions, sink);
    } finally {
      shared.unlock();
    }
  }

  private Target own() {
    return targets.computeIfAbsent(
        Thread.currentThread(),
        _ -> {
          made.add(twins.get());
          return made.getLast();
        });
  }

  private void beginSolo() {
    boolean isNew = !Thread.currentThread().equals(soloThread);
    soloThread = Thread.currentThread();
    while (running > 0) {
      changed.awaitUninterruptibly();
    }
    if (isNew && machine != null) {
      machine.writeLock().lock();
    }
  }

  /** A target can be asked only between its runs. */
  private void survey(Target target) {
    List<LoadedModule> loaded = target.modules();
    if (loaded.size() >= modules.size()) {
      blindSpots.clear();
    }
    blindSpots.addAll(target.blindSpots());
    for (LoadedModule module : loaded) {
      if (module.isInstrumented() || !modules.containsKey(module.path())) {
        modules.put(module.path(), module);
      }
    }
  }

  @Override
  public Outcome run(Plan plan, RunOptions runOptions, TraceSink sink) {
    beginSolo();
    Outcome outcome = own().run(plan, runOptions, sink);
    survey(own());
    return outcome;
  }

  @Override
  public Outcome runUntouched(Duration limit) {
    beginSolo();
    return own().runUntouched(limit);
  }

  @Override
  public int remotenessOf(Step step) {
    return first.remotenessOf(step);
  }

  @Override
  public boolean repeatsRuns() {
    return first.repeatsRuns();
  }

  @Override
  public int trialRuns() {
    return first.trialRuns();
  }

  @Override
  public List<LoadedModule> modules() {
    return List.copyOf(modules.values());
  }

  @Override
  public List<String> blindSpots() {
    return List.copyOf(blindSpots);
  }

  /** The first target is its maker's to close. */
  @Override
  public void close() {
    endSolo();
    lock.unlock();
    closeTwins();
  }

  private void closeTwins() {
    while (!made.isEmpty()) {
      made.removeLast().close();
    }
  }
}

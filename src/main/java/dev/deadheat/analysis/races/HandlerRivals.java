package dev.deadheat.analysis.races;

import dev.deadheat.analysis.locks.HeldLock;
import dev.deadheat.analysis.races.SingleStepCandidate.Kind;
import dev.deadheat.model.plan.Chain;
import dev.deadheat.model.plan.Choice;
import dev.deadheat.model.plan.Plan;
import dev.deadheat.model.plan.Point;
import dev.deadheat.model.run.Step;
import dev.deadheat.model.run.StepKind;
import it.unimi.dsi.fastutil.ints.Int2ObjectMap;
import it.unimi.dsi.fastutil.ints.Int2ObjectOpenHashMap;
import it.unimi.dsi.fastutil.longs.Long2ObjectMap;
import it.unimi.dsi.fastutil.longs.Long2ObjectOpenHashMap;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Finds the steps at which a signal that the program gets anyway could do harm by landing. */
final class HandlerRivals {
  /** The latest step that sent a signal or set its timer, and what came before that step. */
  private record Source(Step step, ThreadState past) {
    boolean isTimer() {
      return !step.canBeHeld();
    }

    boolean repeats() {
      return step.size() > 1;
    }
  }

  private record Key(Kind kind, int context, int thread, int signal, boolean isBeforeHandler) {}

  private final Int2ObjectMap<Source> sources = new Int2ObjectOpenHashMap<>();
  private final Int2ObjectMap<Step> lastReads = new Int2ObjectOpenHashMap<>();
  private final Long2ObjectMap<Access> afterReads = new Long2ObjectOpenHashMap<>();
  private final Map<Key, SingleStepCandidate> singleSteps = new LinkedHashMap<>();
  private final boolean holdsThreads;
  private boolean hasHandlers;
  private int awaitedTick;
  private @Nullable Key tick;

  HandlerRivals(Plan plan) {
    holdsThreads = !plan.chains().isEmpty();
  }

  void add(Step step, ThreadState thread) {
    if (step.kind() == StepKind.SIGNAL_MASK) {
      hasHandlers = true;
      thread.setSignalMask(step.value());
    } else if (step.kind() == StepKind.SIGNAL_SOURCE) {
      addSource(new Source(step, thread.snapshot()));
    } else if (step.signal() != 0) {
      if (tick != null && tick.signal() == step.signal()) {
        singleSteps.remove(tick);
      }
    } else if (hasHandlers && step.canBeHeld()) {
      addOutsideHandlers(thread.access(step));
    }
  }

  private void addSource(Source source) {
    long signal = source.step().value();
    if (signal >= 1 && signal <= Long.SIZE) {
      sources.put((int) signal, source);
      awaitedTick = source.repeats() && tick == null ? (int) signal : awaitedTick;
    }
  }

  private void addOutsideHandlers(Access access) {
    Step step = access.step();
    if (awaitedTick != 0 && access.admitsSignal(awaitedTick)) {
      tick = note(Kind.TIMER_TICK, step, awaitedTick, List.of());
      awaitedTick = 0;
    }
    Step read = lastReads.remove(access.thread());
    if (read != null) {
      afterReads.put(placeOf(read), access);
    }
    if (step.kind().isRead()) {
      lastReads.put(access.thread(), step);
    }
  }

  private static long placeOf(Step step) {
    return (long) step.context().siteId() << Integer.SIZE | step.thread().number();
  }

  /** The two overlap and are of one thread, and one of them is in a handler. */
  void consider(Access earlier, Access later) {
    boolean isBeforeHandler = later.step().signal() != 0;
    Access exposed = isBeforeHandler ? earlier : later;
    Step handler = (isBeforeHandler ? later : earlier).step();
    Source source = sources.get(handler.signal());
    // A signal that a thread sends to itself arrives before the call returns.
    if (source == null
        || (!source.isTimer() && source.step().thread().equals(handler.thread()))
        || source.past().alwaysFollows(exposed)
        || !conflict(exposed.step(), handler)
        || (exposed.step().kind().isAccess()
            && HeldLock.shared(earlier.held(), later.held()) != null)) {
      return;
    }
    // A timer that expires only while a thread is held is a watchdog, which real runs outpace.
    if ((!isBeforeHandler || holdsThreads) && source.isTimer() && !source.repeats()) {
      return;
    }
    boolean holdsSender = !isBeforeHandler && !source.isTimer();
    offer(exposed, handler.signal(), holdsSender ? source : null);
    // A test of a flag goes stale just after it is made.
    Access next = exposed.step().kind().isRead() ? afterReads.get(placeOf(exposed.step())) : null;
    if (isBeforeHandler && next != null) {
      offer(next, handler.signal(), null);
    }
  }

  private static boolean conflict(Step exposed, Step handler) {
    if (handler.kind().isAcquisition()) {
      return exposed.kind() == StepKind.UNLOCK || exposed.kind().overwrites();
    }
    return exposed.kind() == StepKind.LIBRARY_LOCK
        || exposed.couldRace(handler)
        || (exposed.kind().isAccess()
            && handler.kind().isAccess()
            && (exposed.kind().isStore() || handler.kind().isStore()));
  }

  private void offer(Access exposed, int signal, @Nullable Source heldSender) {
    Step step = exposed.step();
    if (step.canBeHeld() && exposed.admitsSignal(signal)) {
      note(
          Kind.SIGNAL_LANDING,
          step,
          signal,
          heldSender == null
              ? List.of()
              : List.of(Chain.witness(Point.at(heldSender.step()), Point.at(step))));
    }
  }

  private Key note(Kind kind, Step step, int signal, List<Chain> order) {
    Key key = new Key(kind, step.context().id(), step.thread().number(), signal, order.isEmpty());
    Chain landing = Chain.choosing(step, Choice.ofSignal(signal));
    singleSteps.putIfAbsent(
        key,
        new SingleStepCandidate(
            kind, step, Stream.concat(Stream.of(landing), order.stream()).toList()));
    return key;
  }

  Collection<SingleStepCandidate> singleSteps() {
    return singleSteps.values();
  }
}

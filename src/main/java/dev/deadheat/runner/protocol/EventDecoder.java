package dev.deadheat.runner.protocol;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.deadheat.model.launch.Guest;
import dev.deadheat.model.plan.Choice;
import dev.deadheat.model.plan.Context;
import dev.deadheat.model.plan.Site;
import dev.deadheat.model.plan.Switch;
import dev.deadheat.model.plan.ThreadName;
import dev.deadheat.model.run.Failure;
import dev.deadheat.model.run.Memory;
import dev.deadheat.model.run.RaceWitness;
import dev.deadheat.model.run.RunThread;
import dev.deadheat.model.run.Step;
import dev.deadheat.model.run.StepKind;
import dev.deadheat.model.run.TraceSink;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.LongFunction;
import org.jspecify.annotations.Nullable;

/** Decodes the events of one run. Their layout is {@code struct event} in probe/base/protocol.h. */
public final class EventDecoder {
  public static final int EVENT_BYTES = 32;

  private static final int CONTEXT = 32;
  private static final int THREAD = 33;
  private static final int FRESH = 34;
  private static final int SWITCH = 35;
  private static final int MEMORY = 36;
  private static final int FREED = 37;
  private static final int MEETING = 38;
  private static final int FAILURE = 39;
  private static final int STANDING = 40;
  private static final int CALL = 41;
  private static final int ADJACENT = 42;
  private static final int CONCURRENT = 43;
  private static final int STACK = 48;
  private static final int PROCESS = 49;
  private static final int POINTEE = 50;
  private static final int CHOICE = 51;
  private static final int BUSY_SITE = 56;
  private static final int SPINNING_SITE = 57;

  /** Sizes of a thread's event, from probe/kernel/plugin/protocol.h. */
  public static final int KERNEL_THREAD = 2;

  public static final int INTERRUPT = 3;

  private static final List<StepKind> STEP_KINDS = List.of(StepKind.values());

  private record Event(
      int kind, int thread, long address, long value, int size, int context, int nth) {}

  private final Contexts allContexts;
  private final LongFunction<Site> sites;
  private final TraceSink sink;
  private final List<RunThread> threads = new ArrayList<>(List.of(RunThread.MAIN));
  private final Map<Long, List<Context>> contextsByProcess = new HashMap<>();
  private final List<Switch> switches = new ArrayList<>();
  private final List<RaceWitness> witnesses = new ArrayList<>();
  private List<Failure.PendingStep> pending = new ArrayList<>();
  private List<Context> contexts = contextsOf(0);
  private long process;
  private Consumer<Step> nextStep;
  private Memory memory = new Memory.Other();
  private @Nullable Memory pointee;
  private @Nullable Choice choice;
  private @Nullable Failure failure;

  /** {@code sites} translates the probe's site numbers. */
  public EventDecoder(Contexts allContexts, LongFunction<Site> sites, TraceSink sink) {
    this.allContexts = allContexts;
    this.sites = sites;
    this.sink = sink;
    this.nextStep = sink::step;
  }

  /** Decodes the event at this offset of a little-endian buffer. */
  public void decode(ByteBuffer events, int offset) {
    int kindAndThread = events.getInt(offset + 28);
    Event event =
        new Event(
            kindAndThread & 0xFF,
            kindAndThread >>> 8,
            events.getLong(offset),
            events.getLong(offset + 8),
            events.getInt(offset + 16),
            events.getInt(offset + 20),
            events.getInt(offset + 24));
    if (event.kind < STEP_KINDS.size()) {
      nextStep.accept(step(event, STEP_KINDS.get(event.kind), event.nth, event.size));
      pointee = null;
      choice = null;
    } else {
      decodeOther(event);
    }
  }

  private void decodeOther(Event event) {
    switch (event.kind) {
      case CONTEXT -> defineContext(event);
      case THREAD -> defineThread(event);
      case FRESH -> sink.fresh(placed(event.address), event.value);
      case STACK -> sink.stack(event.thread, placed(event.address), event.value);
      case PROCESS -> {
        process = event.value;
        contexts = contextsOf(process);
      }
      case BUSY_SITE, SPINNING_SITE ->
          sink.busy(sites.apply(event.address), event.kind == SPINNING_SITE);
      case CALL -> sink.calls().call(event.address, event.value);
      case ADJACENT -> sink.calls().adjacent(event.address, event.value);
      case CONCURRENT -> sink.calls().concurrent(event.address, event.value);
      case SWITCH ->
          switches.add(new Switch(event.address, event.value, event.context, event.size));
      case MEMORY -> memory = memory(event);
      case POINTEE -> {
        pointee = memory;
        memory = new Memory.Other();
      }
      case CHOICE -> choice = Choice.numbered(event.value);
      case FREED -> {
        if (memory instanceof Memory.Heap(long offset, long size, var allocation, _)) {
          memory = new Memory.Heap(offset, size, allocation, action(event));
        }
      }
      case MEETING -> nextStep = waiting -> divertOne(arriving -> meet(event, waiting, arriving));
      case FAILURE -> fail(event);
      case STANDING -> {
        RunThread owner = event.value == 0 ? null : thread((int) event.value - 1);
        divertOne(step -> pending.add(new Failure.PendingStep(step, event.size != 0, owner)));
      }
      // The program can write anywhere, the ring included.
      default -> {}
    }
  }

  private void divertOne(Consumer<Step> receiver) {
    nextStep =
        step -> {
          nextStep = sink::step;
          receiver.accept(step);
        };
  }

  private Step step(Event event, StepKind kind, int nth, int size) {
    return new Step(
        thread(event.thread),
        kind,
        context(event.context),
        nth,
        placed(event.address),
        size < 0 ? Integer.MAX_VALUE : size,
        event.value,
        pointee,
        choice);
  }

  /** Processes beyond the 32,768th share their numbers with earlier ones. */
  private long placed(long address) {
    return address >>> Step.PROCESS_SHIFT == 0
        ? address | (process & Short.MAX_VALUE) << Step.PROCESS_SHIFT
        : address;
  }

  private List<Context> contextsOf(long number) {
    return contextsByProcess.computeIfAbsent(number, _ -> new ArrayList<>());
  }

  private RunThread thread(int number) {
    return number >= 0 && number < threads.size() ? threads.get(number) : RunThread.MAIN;
  }

  private Context context(int number) {
    return number > 0 && number < contexts.size() ? contexts.get(number) : Context.NONE;
  }

  private void defineContext(Event event) {
    int mostContexts = 1 << 22;
    if (event.context <= 0 || event.context > mostContexts) {
      return;
    }
    while (contexts.size() <= event.context) {
      contexts.add(Context.NONE);
    }
    contexts.set(
        event.context, allContexts.of(sites.apply(event.address), context((int) event.value)));
  }

  private void defineThread(Event event) {
    ThreadName name =
        switch (event.size) {
          case KERNEL_THREAD -> Guest.KERNEL_THREAD;
          case INTERRUPT -> Guest.INTERRUPT;
          default -> thread((int) event.value).name().child(event.nth);
        };
    threads.add(
        new RunThread(threads.size(), name, sites.apply(event.address), context(event.context)));
  }

  private Memory.Action action(Event event) {
    return new Memory.Action(thread(event.thread), context(event.context));
  }

  private Memory memory(Event event) {
    return switch (event.size) {
      case 1 -> new Memory.Global(sites.apply(event.address));
      case 2 -> new Memory.Heap(event.address, event.value, action(event), null);
      case 3 -> new Memory.Stack(thread(event.thread), sites.apply(event.address), event.value);
      case 4 -> new Memory.EndedFrame(action(event), event.address, event.value != 0);
      case 5 -> new Memory.Library(text(event));
      default -> new Memory.Other();
    };
  }

  private static String text(Event event) {
    ByteBuffer bytes = ByteBuffer.allocate(2 * Long.BYTES).order(ByteOrder.LITTLE_ENDIAN);
    return new String(bytes.putLong(event.address).putLong(event.value).array(), UTF_8).trim();
  }

  private void meet(Event event, Step waiting, Step arriving) {
    int locksOfWaiting = (int) (event.value >>> Integer.SIZE);
    witnesses.add(
        new RaceWitness(
            waiting, arriving, locksOfWaiting, (int) event.value, memory, switches.size()));
    memory = new Memory.Other();
  }

  /** A signal is reported twice: with the hooks' stack, then with the unwound one if that works. */
  private void fail(Event event) {
    Failure.Kind[] kinds = Failure.Kind.values();
    boolean isWorseStack =
        failure != null
            && context(event.context).sites().size()
                < failure.culprit().context().sites().size() - 1;
    if (event.size < 1 || event.size > kinds.length || isWorseStack) {
      return;
    }
    StepKind access = event.nth == 1 ? StepKind.READ : StepKind.WRITE;
    Step culprit = step(event, event.nth == 0 ? StepKind.YIELD : access, 0, 0);
    failure = new Failure(kinds[event.size - 1], (int) event.value, culprit, memory, pending);
  }

  public @Nullable Failure failure() {
    return failure;
  }

  /** It was a child's, and the run goes on. */
  public void forgetFailure() {
    failure = null;
    pending = new ArrayList<>();
    memory = new Memory.Other();
  }

  public List<RaceWitness> witnesses() {
    return witnesses;
  }

  public List<Switch> switches() {
    return switches;
  }

  public int threadCount() {
    return threads.size();
  }
}

package dev.deadheat.runner.protocol;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.deadheat.model.launch.Guest;
import dev.deadheat.model.plan.Choice;
import dev.deadheat.model.plan.Context;
import dev.deadheat.model.plan.Site;
import dev.deadheat.model.plan.Switch;
import dev.deadheat.model.plan.ThreadName;
import dev.deadheat.model.probe.EnumCodes;
import dev.deadheat.model.probe.Plugin;
import dev.deadheat.model.probe.Probe;
import dev.deadheat.model.run.Atomic;
import dev.deadheat.model.run.Failure;
import dev.deadheat.model.run.Memory;
import dev.deadheat.model.run.OrderLog;
import dev.deadheat.model.run.RaceWitness;
import dev.deadheat.model.run.RunThread;
import dev.deadheat.model.run.SearchLog;
import dev.deadheat.model.run.Step;
import dev.deadheat.model.run.StepKind;
import dev.deadheat.model.run.TraceSink;
import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.LongFunction;
import org.jspecify.annotations.Nullable;

/** Decodes the events of one run, each a {@code struct event}. */
public final class EventDecoder {
  private static final EnumCodes<StepKind> STEP_KINDS =
      new EnumCodes<>(StepKind.class, "STEP_", Probe::named);
  private static final EnumCodes<Failure.Kind> FAILURE_KINDS =
      new EnumCodes<>(Failure.Kind.class, "FAILURE_", Probe::named);
  private static final EnumCodes<Atomic.Kind> ATOMIC_KINDS =
      new EnumCodes<>(Atomic.Kind.class, "ATOMIC_KIND_", Probe::named);

  private record Event(
      int kind, int thread, long address, long value, int size, int context, int nth, int signal) {}

  private final Contexts allContexts;
  private final LongFunction<Site> sites;
  private final TraceSink sink;
  private final SearchLogReader searchLog;
  private final List<RunThread> threads = new ArrayList<>(List.of(RunThread.MAIN));
  private final Map<Long, List<Context>> contextsByProcess = new HashMap<>();
  private final List<Switch> switches = new ArrayList<>();
  private final List<RaceWitness> witnesses = new ArrayList<>();
  private final List<RaceWitness> unordered = new ArrayList<>();
  private final List<OrderLog.Offer> offers = new ArrayList<>();
  private final List<Atomic> atomics = new ArrayList<>();
  private final List<Failure> misuses = new ArrayList<>();
  private final Map<Long, String> calls = new HashMap<>();
  private final ByteArrayOutputStream text = new ByteArrayOutputStream();
  private boolean hasMadeWeakChoice;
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
    searchLog = new SearchLogReader(sites);
    this.nextStep = this::pass;
  }

  /** Decodes the event at this offset of a little-endian buffer. */
  public void decode(ByteBuffer events, int offset) {
    int context = events.getInt(offset + Probe.Event.CONTEXT);
    Event event =
        new Event(
            bitField(events, offset, Probe.Event.KIND_BIT, Probe.Event.KIND_WIDTH),
            bitField(events, offset, Probe.Event.THREAD_BIT, Probe.Event.THREAD_WIDTH),
            events.getLong(offset + Probe.Event.ADDRESS),
            events.getLong(offset + Probe.Event.VALUE),
            events.getInt(offset + Probe.Event.SIZE),
            context & ((1 << Probe.CONTEXT_SIGNAL_SHIFT) - 1),
            events.getInt(offset + Probe.Event.NTH),
            context >>> Probe.CONTEXT_SIGNAL_SHIFT);
    StepKind kind = STEP_KINDS.decode(event.kind);
    if (kind != null) {
      nextStep.accept(step(event, kind, event.nth, event.size));
      pointee = null;
      choice = null;
    } else {
      decodeOther(event);
    }
  }

  private static int bitField(ByteBuffer events, int offset, int bit, int width) {
    int word = events.getInt(offset + bit / Integer.SIZE * Integer.BYTES);
    return (word >>> (bit % Integer.SIZE)) & ((1 << width) - 1);
  }

  private void decodeOther(Event event) {
    switch (event.kind) {
      case Probe.EVENT_CONTEXT -> defineContext(event);
      case Probe.EVENT_TEXT -> text.writeBytes(bytesOf(event));
      case Probe.EVENT_THREAD -> defineThread(event);
      case Probe.EVENT_FRESH -> {
        searchLog.addFresh(event.address, event.value);
        sink.fresh(placed(event.address), event.value);
      }
      case Probe.EVENT_FOOTPRINT -> searchLog.addTouch(event.address, event.size, event.nth);
      case Probe.EVENT_DECISION ->
          searchLog.addDecision(event.size, event.nth, event.value, event.address);
      case Probe.EVENT_RARE_STATE ->
          searchLog.addVisit(
              new SearchLog.Visit(
                  event.nth, (int) event.address, event.size, switches.size(), event.value));
      case Probe.EVENT_STACK -> sink.stack(event.thread, placed(event.address), event.value);
      case Probe.EVENT_PROCESS -> {
        process = event.value;
        contexts = contextsOf(process);
      }
      case Probe.EVENT_BUSY_SITE, Probe.EVENT_SPINNING_SITE ->
          sink.busy(sites.apply(event.address), event.kind == Probe.EVENT_SPINNING_SITE);
      case Probe.EVENT_CALL -> sink.calls().call(event.address, event.value);
      case Probe.EVENT_ADJACENT -> sink.calls().adjacent(event.address, event.value);
      case Probe.EVENT_CONCURRENT -> sink.calls().concurrent(event.address, event.value);
      case Probe.EVENT_SWITCH ->
          addSwitch(new Switch(event.address, event.value, event.context, event.size));
      case Probe.EVENT_OPTIONS -> divertOne(step -> addOffers(event, step));
      case Probe.EVENT_ATOMIC -> {
        Atomic.Kind kind = ATOMIC_KINDS.decode(event.size);
        if (kind != null) {
          atomics.add(new Atomic(context(event.context), kind, (int) event.value));
        }
      }
      case Probe.EVENT_MEMORY -> memory = memory(event);
      case Probe.EVENT_POINTEE -> {
        pointee = memory;
        memory = new Memory.Other();
      }
      case Probe.EVENT_CHOICE -> choice = Choice.numbered(event.value);
      case Probe.EVENT_FREED -> {
        if (memory instanceof Memory.Heap(long offset, long size, var allocation, _)) {
          memory = new Memory.Heap(offset, size, allocation, action(event));
        }
      }
      case Probe.EVENT_RACE_WITNESS, Probe.EVENT_WEAK_RACE, Probe.EVENT_UNORDERED ->
          nextStep = waiting -> divertOne(arriving -> addWitness(event, waiting, arriving));
      case Probe.EVENT_CALL_NAME -> calls.put(placed(event.context), text(event));
      case Probe.EVENT_MISUSE -> {
        Failure.Kind kind = FAILURE_KINDS.decode(event.size);
        if (kind != null) {
          Step culprit = step(event, StepKind.YIELD, 0, 0);
          misuses.add(new Failure(kind, 0, culprit, memory, List.of(), null, List.of()));
        }
      }
      case Probe.EVENT_FAILURE -> fail(event);
      case Probe.EVENT_PENDING -> {
        RunThread owner = event.value == 0 ? null : thread((int) event.value - 1);
        divertOne(step -> pending.add(new Failure.PendingStep(step, event.size != 0, owner)));
      }
      // The program can write anywhere, the ring included.
      default -> {}
    }
  }

  private void pass(Step step) {
    searchLog.addStep(step);
    sink.step(step);
  }

  private void divertOne(Consumer<Step> receiver) {
    nextStep =
        step -> {
          nextStep = this::pass;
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
        choice,
        calls.isEmpty() || kind == StepKind.WRITE ? null : calls.get(placed(event.context)),
        event.signal);
  }

  /** Processes beyond the 32,768th share their numbers with earlier ones. */
  private long placed(long address) {
    return address >>> Step.PROCESS_SHIFT == 0 && !Step.isRunWide(address)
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
    Context caller = context((int) event.value);
    contexts.set(
        event.context,
        text.size() == 0
            ? allContexts.of(sites.apply(event.address), caller)
            : allContexts.of(pythonLine(event), caller));
  }

  private Context.PythonLine pythonLine(Event event) {
    String[] parts =
        new String(text.toByteArray(), 0, Math.clamp(event.size, 0, text.size()), UTF_8)
            .split("\0", 2);
    text.reset();
    return new Context.PythonLine(parts[0], parts[parts.length - 1], event.nth);
  }

  private void defineThread(Event event) {
    ThreadName name =
        switch (event.size) {
          case Plugin.KERNEL_THREAD_NAME -> Guest.KERNEL_THREAD;
          case Plugin.INTERRUPT_NAME -> Guest.INTERRUPT;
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
      case Probe.MEMORY_GLOBAL -> new Memory.Global(sites.apply(event.address));
      case Probe.MEMORY_HEAP -> new Memory.Heap(event.address, event.value, action(event), null);
      case Probe.MEMORY_STACK ->
          new Memory.Stack(thread(event.thread), sites.apply(event.address), event.value);
      case Probe.MEMORY_ENDED_FRAME ->
          new Memory.EndedFrame(action(event), event.address, event.value != 0);
      case Probe.MEMORY_LIBRARY -> new Memory.Library(text(event));
      case Probe.MEMORY_DESCRIPTOR -> new Memory.Descriptor(event.address);
      case Probe.MEMORY_SHARED -> new Memory.Shared();
      default -> new Memory.Other();
    };
  }

  private static String text(Event event) {
    return new String(bytesOf(event), UTF_8).trim();
  }

  private static byte[] bytesOf(Event event) {
    ByteBuffer bytes = ByteBuffer.allocate(2 * Long.BYTES).order(ByteOrder.LITTLE_ENDIAN);
    return bytes.putLong(event.address).putLong(event.value).array();
  }

  private void addSwitch(Switch next) {
    switches.add(next);
    if (next.isWeakChoice()) {
      hasMadeWeakChoice = true;
      offers.clear();
    }
  }

  private void addOffers(Event event, Step step) {
    for (long options = event.value; options != 0; options &= options - 1) {
      Choice offered =
          Choice.numbered(
              event.size << Probe.CHOICE_KIND_SHIFT | Long.numberOfTrailingZeros(options));
      if (offered != null) {
        offers.add(new OrderLog.Offer(step, offered, sites.apply(event.address), memory));
      }
    }
    memory = new Memory.Other();
  }

  private void addWitness(Event event, Step waiting, Step arriving) {
    int locksOfWaiting = (int) (event.value >>> Integer.SIZE);
    RaceWitness.Basis basis =
        event.kind != Probe.EVENT_RACE_WITNESS
            ? RaceWitness.Basis.HAPPENS_BEFORE
            : hasMadeWeakChoice
                ? RaceWitness.Basis.PENDING_AFTER_WEAK_CHOICE
                : RaceWitness.Basis.PENDING;
    (event.kind == Probe.EVENT_UNORDERED ? unordered : witnesses)
        .add(
            new RaceWitness(
                waiting,
                arriving,
                locksOfWaiting,
                (int) event.value,
                memory,
                switches.size(),
                basis));
    memory = new Memory.Other();
  }

  /** A signal is reported twice: with the hooks' stack, then with the unwound one if that works. */
  private void fail(Event event) {
    Failure.Kind kind = FAILURE_KINDS.decode(event.size);
    boolean isWorseStack =
        failure != null
            && context(event.context).sites().size()
                < failure.culprit().context().sites().size() - 1;
    if (kind == null || isWorseStack) {
      return;
    }
    StepKind access = event.nth == 1 ? StepKind.READ : StepKind.WRITE;
    Step culprit = step(event, event.nth == 0 ? StepKind.YIELD : access, 0, 0);
    failure = new Failure(kind, (int) event.value, culprit, memory, pending, null, List.of());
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

  public List<Failure> misuses() {
    return misuses;
  }

  public List<RaceWitness> witnesses() {
    return witnesses;
  }

  /** Takes the two counts of the run's tally. */
  public OrderLog orderLog(long weakAtomics, long readsFrom) {
    return new OrderLog(weakAtomics > 0, readsFrom, offers, unordered, atomics);
  }

  /** Likewise. */
  public SearchLog searchLog(int obstacles, long unwatchedSite) {
    return searchLog.log(obstacles, unwatchedSite);
  }

  public List<Switch> switches() {
    return switches;
  }

  public int threadCount() {
    return threads.size();
  }
}

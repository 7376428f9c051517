package dev.deadheat.diagnosis.describe;

import dev.deadheat.binary.Modules;
import dev.deadheat.binary.anchors.Anchors;
import dev.deadheat.binary.debuginfo.Symbolizer;
import dev.deadheat.binary.x86.Listing;
import dev.deadheat.diagnosis.RaceClassifier;
import dev.deadheat.diagnosis.RuntimeState;
import dev.deadheat.diagnosis.orders.Aspect;
import dev.deadheat.diagnosis.orders.OrderFix;
import dev.deadheat.diagnosis.orders.SourceOrder;
import dev.deadheat.model.finding.Activity;
import dev.deadheat.model.finding.Actor;
import dev.deadheat.model.finding.Frame;
import dev.deadheat.model.finding.Race;
import dev.deadheat.model.finding.Variable;
import dev.deadheat.model.finding.WeakCause;
import dev.deadheat.model.finding.WeakOrder;
import dev.deadheat.model.launch.Guest;
import dev.deadheat.model.plan.Anchor;
import dev.deadheat.model.plan.Context;
import dev.deadheat.model.plan.Replay;
import dev.deadheat.model.plan.Site;
import dev.deadheat.model.plan.ThreadName;
import dev.deadheat.model.run.LoadedModule;
import dev.deadheat.model.run.Memory;
import dev.deadheat.model.run.RaceWitness;
import dev.deadheat.model.run.RunThread;
import dev.deadheat.model.run.Signals;
import dev.deadheat.model.run.Step;
import dev.deadheat.model.run.StepKind;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/** Turns sites, threads and memory into the names that a reader knows from the source. */
public final class Namer {
  private static final int MOST_FRAMES = 64;

  private final Modules modules;
  private final Symbolizer symbolizer;
  private final Set<String> own;
  private final Set<String> patched;
  private final Listing listing;
  private final RaceClassifier classifier;
  private final Anchors anchors;
  private final MemoryNames memoryNames;

  public Namer(Modules modules, Symbolizer symbolizer, List<LoadedModule> loaded) {
    this.modules = modules;
    this.symbolizer = symbolizer;
    this.own = LoadedModule.paths(loaded, LoadedModule::isOwn);
    this.patched = LoadedModule.paths(loaded, LoadedModule::isPatched);
    this.listing = new Listing(modules);
    this.classifier = new RaceClassifier(modules, symbolizer, loaded);
    this.anchors = new Anchors(modules, symbolizer);
    this.memoryNames = new MemoryNames(modules, symbolizer, own);
  }

  Activity activity(Step step, String action) {
    Activity activity = activity(step.thread(), step.context(), action);
    if (step.signal() == 0) {
      return activity;
    }
    Actor thread = activity.actor();
    String routine = Actor.HANDLER + Signals.name(step.signal());
    return new Activity(
        new Actor(thread.number(), thread.name(), routine, thread.createdAt()),
        action,
        activity.stack());
  }

  /** For a step of a story. */
  Activity withCode(Activity activity, Site site) {
    return activity.place().file() != null || !patched.contains(site.module())
        ? activity
        : new Activity(
            activity.actor(), activity.action(), activity.stack(), listing.around(site, false));
  }

  Activity activity(RunThread thread, Context context, String action) {
    return new Activity(
        actor(thread, stack(context, Integer.MAX_VALUE)), action, stack(context, MOST_FRAMES));
  }

  private List<Frame> stack(Context context, int most) {
    return PythonFrames.around(stack(context.sites(), most), context.python());
  }

  Activity activity(RunThread thread, Site site, String action) {
    return new Activity(actor(thread, List.of()), action, stack(List.of(site), MOST_FRAMES));
  }

  /** The frames of a library at either end are cut to the one that the program called. */
  private List<Frame> stack(List<Site> all, int most) {
    List<Site> sites = all.stream().filter(site -> !site.equals(Site.UNKNOWN)).toList();
    int from = 0;
    int to = sites.size();
    if (sites.stream().anyMatch(this::isOwn)) {
      while (!isOwn(sites.get(from)) && !isOwn(sites.get(from + 1))) {
        from++;
      }
      while (!isOwn(sites.get(to - 1)) && !sites.get(to - 1).isInKernel()) {
        to--;
      }
    }
    return sites.subList(from, to).stream()
        .flatMap(site -> frames(site).stream())
        .limit(most)
        .toList();
  }

  private List<Frame> frames(Site site) {
    if (site.equals(Site.EXIT)) {
      return List.of(new Frame("exit", null, 0));
    }
    List<Frame> frames = symbolizer.frames(site);
    return (isOwn(site) ? frames.stream() : Stream.of(frames.getLast().prebuilt()))
        .map(frame -> frame.in(site.module()))
        .toList();
  }

  private boolean isOwn(Site site) {
    return own.contains(site.module());
  }

  private Actor actor(RunThread thread, List<Frame> stack) {
    String routine;
    Optional<String> systemCall = stack.isEmpty() ? Optional.empty() : stack.getLast().systemCall();
    if (systemCall.isPresent()) {
      routine = systemCall.get();
    } else if (thread.name().equals(Guest.KERNEL_THREAD)) {
      routine = "kernel thread";
    } else if (thread.name().equals(Guest.INTERRUPT)) {
      routine = "interrupt";
    } else if (thread.name().equals(ThreadName.MAIN)) {
      routine = "main";
    } else if (thread.name().isFirstOfChild()) {
      Site start = thread.routine();
      routine =
          start.isInFile() ? "main of " + Path.of(start.module()).getFileName() : "forked child";
    } else {
      routine = routineOf(thread, stack);
    }
    return new Actor(
        thread.number(), thread.name(), routine, stack(thread.creation(), MOST_FRAMES));
  }

  /** A thread of C++, Rust or Python begins in a library, so its outermost own frame names it. */
  private String routineOf(RunThread thread, List<Frame> stack) {
    Optional<Frame> start =
        Optional.of(thread.routine()).filter(this::isOwn).map(site -> frames(site).getLast());
    return start
        .filter(frame -> frame.file() == null || frame.isOwnSource())
        .or(
            () ->
                stack.reversed().stream()
                    .filter(frame -> frame.isOwnSource() || frame.isOwnPython())
                    .findFirst())
        .or(() -> start.filter(frame -> !frame.isRust()))
        .map(Frame::routineName)
        .orElse("");
  }

  public Map<Site, Anchor> anchors(Replay replay) {
    return anchors.of(replay.sites());
  }

  public RaceClassifier.Kind kindOf(RaceWitness witness) {
    return classifier.of(witness);
  }

  public Race race(RaceWitness witness) {
    Step waiting = witness.waiting();
    Step arriving = witness.arriving();
    RaceClassifier.Kind kind = kindOf(witness);
    return new Race(
        side(waiting, witness.locksOfWaiting(), witness.memory()),
        side(arriving, witness.locksOfArriving(), witness.memory()),
        witness.memory() instanceof Memory.Other && waiting.address() < 0
            ? new Variable("kernel memory", null, List.of())
            : variable(witness.memory(), List.of(waiting, arriving)),
        kind.doubt == Race.Doubt.ATOMICS,
        kind == RaceClassifier.Kind.MARKED,
        kind.doubt);
  }

  public WeakCause weakCause(OrderFix fix) {
    return new WeakCause(fix.changes().stream().map(this::weakOrder).toList(), fix.showsOnX86());
  }

  private WeakOrder weakOrder(OrderFix.Change change) {
    SourceOrder order = change.order();
    return new WeakOrder(
        stack(change.context(), MOST_FRAMES),
        order.kind(),
        order.declared(),
        change.needed(),
        order.aspect() == Aspect.FAILURE_ORDER);
  }

  private Race.Side side(Step step, int locksHeld, Memory memory) {
    String action =
        step.kind() == StepKind.FREE && step.call() == null
            ? "frees the block"
            : Actions.verb(step)
                + (hasExtent(step, memory) ? " " + MemoryNames.bytes(step.size()) : "");
    List<String> code =
        patched.contains(step.site().module())
            ? listing.around(step.site(), step.kind().isRead())
            : List.of();
    return new Race.Side(
        step.site(),
        !step.kind().isRead()
            && !step.usesObject()
            && step.kind() != StepKind.IO
            && step.kind() != StepKind.FORK,
        locksHeld,
        activity(step, action),
        code);
  }

  private static boolean hasExtent(Step step, Memory memory) {
    boolean isOnObject =
        step.usesObject() || step.kind() == StepKind.INIT || step.kind() == StepKind.DESTROY;
    return !isOnObject
        && step.kind().isAccess()
        && !Actions.isToldAsCall(step)
        && !(memory instanceof Memory.Library);
  }

  public Modules modules() {
    return modules;
  }

  /** For the values of one story's steps. */
  Pointers pointers() {
    return new Pointers(memoryNames);
  }

  Variable variable(Memory memory, List<Step> accesses) {
    return switch (memory) {
      case Memory.Global(Site site) -> memoryNames.global(site, accesses);
      case Memory.Heap heap -> memoryNames.heap(heap, accesses, history(heap));
      case Memory.Stack stack -> memoryNames.stack(stack, accesses);
      case Memory.EndedFrame ended -> memoryNames.ended(ended, accesses, List.of(ending(ended)));
      case Memory.Library(String name) when name.startsWith(RuntimeState.CXX_STATE) ->
          new Variable("the C++ library's `%s` state".formatted(name), name, List.of());
      case Memory.Library(String name) ->
          new Variable("the C library's `%s` state".formatted(name), "libc " + name, List.of());
      case Memory.Descriptor(long number) -> new Variable("descriptor " + number, null, List.of());
      case Memory.Shared _ -> new Variable("a shared mapping", null, List.of());
      case Memory.Other _ -> new Variable("mapped or thread-local memory", null, List.of());
    };
  }

  Activity ending(Memory.EndedFrame ended) {
    Memory.Action frame = ended.frame();
    String action =
        !frame.context().sites().isEmpty()
            ? "returns"
            : ended.hasThreadEnded() ? "ends" : "returns from the frame's function";
    return activity(frame.thread(), frame.context(), action);
  }

  private List<Activity> history(Memory.Heap heap) {
    List<Activity> history = new ArrayList<>();
    if (heap.allocation().context().id() != 0) {
      history.add(
          activity(heap.allocation().thread(), heap.allocation().context(), "allocated the block"));
    }
    Memory.Action release = heap.release();
    if (release != null) {
      history.add(activity(release.thread(), release.context(), "freed the block"));
    }
    return history;
  }
}

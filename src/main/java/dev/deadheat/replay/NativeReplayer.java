package dev.deadheat.replay;

import dev.deadheat.binary.Modules;
import dev.deadheat.binary.debuginfo.Symbolizer;
import dev.deadheat.binary.elf.ElfFile;
import dev.deadheat.binary.x86.Operation;
import dev.deadheat.binary.x86.Operations;
import dev.deadheat.model.BadInputException;
import dev.deadheat.model.finding.Effect;
import dev.deadheat.model.finding.Schedule;
import dev.deadheat.model.finding.Symptom;
import dev.deadheat.model.plan.Chain;
import dev.deadheat.model.plan.NativePlan;
import dev.deadheat.model.plan.Point;
import dev.deadheat.model.plan.Replay;
import dev.deadheat.model.plan.Site;
import dev.deadheat.model.plan.SiteMapping;
import dev.deadheat.model.run.LoadedModule;
import dev.deadheat.model.run.NativeOutcome;
import dev.deadheat.model.run.OrderResult;
import dev.deadheat.model.run.Signals;
import java.util.ArrayList;
import java.util.Collections;
import java.util.EnumSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.BooleanSupplier;
import java.util.function.Function;

/** Enforces a schedule's order on the real CPU, and counts how often its finding comes. */
public final class NativeReplayer {
  private final Schedule schedule;
  private final Replay replay;
  private final BuildMatch match;
  private final Modules modules;
  private final SiteMapping siteMapping;
  private final ReplayWording wording;

  public NativeReplayer(
      Schedule schedule, BuildMatch match, Modules modules, Symbolizer symbolizer) {
    if (schedule.launch().client() != null
        && schedule.replay().symptom().effect() == Effect.OUTPUT_DIFFERS) {
      throw new BadInputException(
          "a native run cannot compare a client's output. Replay it without --native.");
    }
    this.schedule = schedule;
    this.match = match;
    this.modules = modules;
    replay = schedule.replay();
    siteMapping = match.siteMapping();
    wording = new ReplayWording(replay, siteMapping, symbolizer);
  }

  /** {@code runner} makes one run: plainly, or under a debugger. */
  public Verdict replay(
      Function<NativePlan, NativeOutcome> runner, int times, BooleanSupplier isInterrupted) {
    Set<Site> needed = replay.neededSites();
    // With no heap guard, only a breakpoint at the access can see such a fault.
    if (EnumSet.of(Effect.USE_AFTER_FREE, Effect.HEAP_OVERFLOW)
        .contains(replay.symptom().effect())) {
      needed.addAll(replay.symptom().sites());
    }
    List<String> missing = wording.missing(needed);
    if (!missing.isEmpty()) {
      return Verdict.pointsAreGone(missing);
    }
    NativePlan plan =
        new NativePlan(
            program(),
            replay.order(),
            siteMapping,
            replay.symptom(),
            replay.runOptions(),
            NativePlan.sleepOf(replay.switches()));
    List<String> lines = new ArrayList<>();
    Map<List<Object>, NativeOutcome> misses = new LinkedHashMap<>();
    int reproduced = 0;
    int runs = 0;
    for (; runs < times && !isInterrupted.getAsBoolean(); runs++) {
      NativeOutcome outcome = runner.apply(plan);
      if (outcome.ending() == NativeOutcome.Ending.ABANDONED) {
        break;
      }
      if (!shows(outcome)) {
        OrderResult.Breach breach = outcome.order().breach();
        misses.putIfAbsent(List.of(outcome.ending(), breach == null ? "" : breach.held()), outcome);
      } else if (reproduced++ == 0) {
        lines.addAll(account(outcome));
      }
    }
    Optional<String> obstacle = reproduced == 0 && runs > 0 ? needOfProbe() : Optional.empty();
    if (obstacle.isPresent()) {
      String text = obstacle.get() + ", so nothing was tested. Replay it without --native.";
      return new Verdict(Verdict.Kind.UNTESTED, 0, runs, List.of(text));
    }
    misses.values().forEach(outcome -> lines.add(miss(outcome)));
    boolean isTested =
        match.isSameBuild() || runs == 0 || misses.values().stream().anyMatch(this::isTest);
    Verdict.Kind kind =
        reproduced > 0
            ? Verdict.Kind.FAILS
            : isTested ? Verdict.Kind.DOES_NOT_FAIL : Verdict.Kind.UNTESTED;
    return new Verdict(kind, reproduced, runs, lines);
  }

  /** Of the programs that a script or a parent starts, the one that the finding lies in. */
  private String program() {
    return siteMapping.ofAll(replay.sites()).stream()
        .map(Site::module)
        .filter(
            path ->
                !LoadedModule.isInterposed(path)
                    && modules.of(path).filter(ElfFile::isProgram).isPresent())
        .findFirst()
        .orElse(match.program());
  }

  private boolean shows(NativeOutcome outcome) {
    Symptom symptom = replay.symptom();
    NativeOutcome.Ending ending = outcome.ending();
    boolean exited = ending == NativeOutcome.Ending.EXITED;
    boolean crashed =
        ending == NativeOutcome.Ending.KILLED
            && outcome.order().breach() == null
            && isTest(outcome);
    return switch (symptom.effect()) {
      case CRASH, ABORT ->
          ending == NativeOutcome.Ending.KILLED
              && ((outcome.status() == symptom.detail() && (crashed || isAtSymptom(outcome)))
                  || (crashed && !match.isSameBuild()));
      // The real allocator, or the real access, may make a crash of what the heap guard caught.
      case USE_AFTER_FREE, DOUBLE_FREE, HEAP_OVERFLOW ->
          ending == NativeOutcome.Ending.HEAP_FAULT || crashed;
      // A server's other threads go on waiting for connections.
      case DEADLOCK ->
          ending == NativeOutcome.Ending.DEADLOCK
              || (ending == NativeOutcome.Ending.TIMED_OUT && isAtSymptom(outcome));
      case USE_AFTER_RETURN, MUTEX_MISUSE -> crashed;
      case HANG -> ending == NativeOutcome.Ending.TIMED_OUT;
      case EXIT_STATUS -> exited && outcome.status() == symptom.detail();
      case OUTPUT_DIFFERS ->
          exited
              && outcome.order().breach() == null
              && outcome.output().digest().orElse(symptom.detail()) != symptom.detail();
      case NONE_SEEN -> ending == NativeOutcome.Ending.MET;
    };
  }

  private boolean isTest(NativeOutcome outcome) {
    return replay.order().isEmpty() || !outcome.order().reached().isEmpty();
  }

  private boolean isAtSymptom(NativeOutcome outcome) {
    List<Site> sites = siteMapping.ofAll(replay.symptom().sites());
    return outcome.stacks().stream().anyMatch(stack -> !Collections.disjoint(stack.sites(), sites));
  }

  private List<String> account(NativeOutcome outcome) {
    List<String> lines = new ArrayList<>();
    lines.add((match.isSameBuild() ? "" : "still fails: ") + schedule.summary());
    lines.add("On the real CPU, " + ending(outcome) + ".");
    boolean isStuck =
        outcome.ending() == NativeOutcome.Ending.DEADLOCK
            || outcome.ending() == NativeOutcome.Ending.TIMED_OUT;
    if (isStuck || outcome.ending() == NativeOutcome.Ending.MET || !match.isSameBuild()) {
      lines.addAll(wording.stacks(outcome.stacks()));
    }
    return lines;
  }

  private static String ending(NativeOutcome outcome) {
    String who =
        outcome.stacks().isEmpty()
            ? "the program"
            : "thread " + outcome.stacks().getFirst().number();
    return switch (outcome.ending()) {
      case EXITED -> "the program ended with status " + outcome.status();
      case KILLED -> who + " got " + Signals.name(outcome.status());
      case HEAP_FAULT -> who + " " + outcome.remark();
      case MET -> "two threads stood before the same memory at once";
      case DEADLOCK -> "every thread is blocked";
      case TIMED_OUT, ABANDONED -> "the program did not end within its time limit";
    };
  }

  private String miss(NativeOutcome outcome) {
    OrderResult.Breach breach = outcome.order().breach();
    String end = "Then " + ending(outcome) + ".";
    if (!isTest(outcome)) {
      return wording.neverReached();
    }
    Optional<String> obstacle =
        breach == null
            ? wording.unreached(outcome.order().reached())
            : Optional.of(wording.breach(breach, ""));
    if (obstacle.isPresent()) {
      String start =
          match.isSameBuild() ? "The run left the order: " : "the order is now impossible: ";
      return start + obstacle.get() + " " + end;
    }
    return replay.symptom().effect() == Effect.NONE_SEEN
        ? "The two sides of the race did not meet. " + end
        : "The order was kept, but the failure did not come. " + end;
  }

  /** Why no native run can show the failure, if none can. */
  private Optional<String> needOfProbe() {
    if (replay.symptom().effect() == Effect.USE_AFTER_RETURN) {
      return Optional.of(
          "Only the probe's stack guard sees a use after return that does not crash");
    }
    if (replay.symptom().effect() == Effect.MUTEX_MISUSE) {
      return Optional.of("Only the probe sees a misuse of a mutex, which the C library lets pass");
    }
    if (replay.order().stream().anyMatch(Chain::crossesProcesses)) {
      return Optional.of("The order is one between processes, which only the probe can keep");
    }
    if (replay.symptom().isRaceByHappensBefore()) {
      return Optional.of(
          "Only the probe sees that the memory orders between two accesses are too weak");
    }
    return Chain.choicesOf(replay.order())
        .findFirst()
        .map(
            choice ->
                "The failure needs "
                    + choice.kind().description()
                    + ", but that no breakpoint can bring about")
        .or(() -> splitInstruction().map(this::splitText));
  }

  /** A write that must wait, although its own instruction's read must come before something. */
  private Optional<Point> splitInstruction() {
    for (Chain held : replay.order()) {
      for (Chain early : replay.order()) {
        if (Objects.equals(held.last().thread(), early.first().thread())
            && held.last().nth() == early.first().nth()
            && areHalvesOfUpdate(early.first().site(), held.last().site())) {
          return Optional.of(held.last());
        }
      }
    }
    return Optional.empty();
  }

  private boolean areHalvesOfUpdate(Site read, Site write) {
    return siteMapping.of(read).stream()
        .filter(site -> siteMapping.of(write).contains(new Site(site.module(), site.offset() + 1)))
        .anyMatch(
            site ->
                modules
                    .of(site.module())
                    .flatMap(file -> new Operations(file).at(site.offset()))
                    .filter(Operation::isUpdate)
                    .isPresent());
  }

  private String splitText(Point point) {
    return ("The order needs one instruction split in two: another thread must come between the"
            + " read and the write of %s. Two processors can do that, but no breakpoint can")
        .formatted(wording.point(point));
  }
}

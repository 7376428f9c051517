package dev.deadheat.diagnosis.describe;

import dev.deadheat.diagnosis.FailingRun;
import dev.deadheat.diagnosis.minimize.Diagnosis;
import dev.deadheat.diagnosis.minimize.StaleSteps;
import dev.deadheat.model.finding.Activity;
import dev.deadheat.model.finding.Actor;
import dev.deadheat.model.finding.Effect;
import dev.deadheat.model.finding.Story;
import dev.deadheat.model.plan.Anchor;
import dev.deadheat.model.plan.Chain;
import dev.deadheat.model.plan.Context;
import dev.deadheat.model.plan.Point;
import dev.deadheat.model.plan.ScheduleAnchors;
import dev.deadheat.model.plan.Site;
import dev.deadheat.model.plan.ThreadName;
import dev.deadheat.model.run.Failure;
import dev.deadheat.model.run.Memory;
import dev.deadheat.model.run.RunThread;
import dev.deadheat.model.run.Step;
import dev.deadheat.model.run.StepKind;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Tells a diagnosis's order as the steps of its failing run. */
public final class StoryWriter {
  private static final int MOST_ROWS_WITH_BYSTANDERS = 12;

  private final Namer namer;
  private final Pointers pointers;
  private final Diagnosis diagnosis;
  private final @Nullable Failure failure;
  private final List<Activity> rows = new ArrayList<>();
  private final Map<Point, Integer> rowNumbers = new HashMap<>();
  private final Set<Point> toldSteps = new HashSet<>();
  private final Set<Point> untold = new LinkedHashSet<>();

  private StoryWriter(Namer namer, Diagnosis diagnosis) {
    this.namer = namer;
    this.pointers = namer.pointers();
    this.diagnosis = diagnosis;
    this.failure = diagnosis.run().outcome().failure();
    diagnosis.outline().chains().forEach(chain -> untold.addAll(chain.points()));
    diagnosis.outline().keySteps().forEach(step -> untold.add(Point.at(step)));
  }

  static Story write(Namer namer, Diagnosis diagnosis) {
    StoryWriter writer = new StoryWriter(namer, diagnosis);
    writer.tell();
    return new Story(
        List.copyOf(writer.rows),
        diagnosis.rate(),
        writer.rows.isEmpty() ? null : writer.swap(),
        Set.copyOf(diagnosis.outline().caveats()));
  }

  public static ScheduleAnchors scheduleAnchors(
      Namer namer, Diagnosis diagnosis, Map<Site, Anchor> anchors) {
    StoryWriter writer = new StoryWriter(namer, diagnosis);
    writer.tell();
    List<Chain> told = writer.rowNumbers.keySet().stream().map(Chain::of).toList();
    Map<Site, Anchor> all = new HashMap<>(anchors);
    all.putAll(namer.anchors(diagnosis.run().replay(told)));
    return new ScheduleAnchors(all, writer.rowNumbers, writer.rows.size());
  }

  private void tell() {
    if (diagnosis.outline().chains().isEmpty() || diagnosis.trace().isEmpty()) {
      return;
    }
    tellSteps();
    tellPending(true);
    tellFailure();
    tellPending(false);
    tellUnreached();
  }

  private void tellSteps() {
    List<Step> steps = new ArrayList<>();
    for (Step step : diagnosis.trace()) {
      if (claim(step, steps.size() + 1)) {
        steps.add(step);
      }
    }
    for (Step step : steps) {
      boolean isPointer =
          Summaries.isNullFault(failure)
              || steps.stream()
                  .anyMatch(other -> other.overlaps(step) && Actions.holdsPointer(other));
      String action = Actions.done(step, isPointer, pointers);
      String remark =
          StaleSteps.missedBy(step, diagnosis.trace())
              .map(store -> Actions.missed(store, isPointer, pointers))
              .orElseGet(() -> remarkOn(step));
      rows.add(row(step, action + remark));
      toldSteps.add(Point.at(step));
    }
  }

  private String remarkOn(Step step) {
    if (isLastWait(step)) {
      return ", and is never woken";
    }
    if (step.call() != null) {
      return diagnosis.trace().stream()
          .filter(
              later ->
                  later.kind() == StepKind.CALL_ERROR && Point.at(later).equals(Point.at(step)))
          .findFirst()
          .map(error -> ", which fails with " + error.call())
          .orElse("");
    }
    return step.kind() == StepKind.ATOMIC_WRITE && changesNothing(step)
        ? ", which it already was"
        : "";
  }

  /** So a reader sees what an exchange has found. */
  private boolean changesNothing(Step write) {
    List<Step> trace = diagnosis.trace();
    return trace.subList(0, trace.indexOf(write)).reversed().stream()
        .filter(step -> step.kind().isAccess() && step.overlaps(write))
        .findFirst()
        .filter(last -> last.address() == write.address() && last.size() == write.size())
        .filter(
            last -> last.kind().isAtomic() && last.isValueKnown() && last.value() == write.value())
        .isPresent();
  }

  /** A wait on a condition or a futex is recorded when it begins. */
  private boolean isLastWait(Step step) {
    return failure != null
        && failure.isStuck()
        && step.role().waits()
        && failure.others().stream()
            .anyMatch(other -> other.isBlocked() && Point.at(other.step()).equals(Point.at(step)));
  }

  /** Gives the row to the points that the step is at. Returns whether there were any. */
  private boolean claim(Step step, int row) {
    List<Point> matched = untold.stream().filter(point -> isAt(point, step)).toList();
    matched.forEach(point -> rowNumbers.put(point, row));
    matched.forEach(untold::remove);
    return !matched.isEmpty();
  }

  private boolean isAt(Point point, Step step) {
    return point.admits(step)
        && diagnosis.outline().chains().stream()
            .filter(chain -> chain.points().contains(point))
            .allMatch(chain -> chain.admits(point, step));
  }

  private void tellPending(boolean blocked) {
    List<Failure.PendingStep> all = new ArrayList<>(failure == null ? List.of() : failure.others());
    // A reader may be waiting behind a writer that waits too.
    all.sort(Comparator.comparing(pending -> pending.step().kind() == StepKind.READ_LOCK));
    for (Failure.PendingStep pending : all) {
      Step step = pending.step();
      if (pending.isBlocked() != blocked
          || isHeldWithAllOthers(step)
          || (blocked && step.kind() == StepKind.SYNC && toldSteps.contains(Point.at(step)))) {
        continue;
      }
      boolean isInDeadlock =
          diagnosis.run().symptom().effect() == Effect.DEADLOCK
              && step.kind() != StepKind.JOIN
              && rows.size() < MOST_ROWS_WITH_BYSTANDERS
              && !waitsLikeAnother(step);
      if (claim(step, rows.size() + 1) || isInDeadlock) {
        rows.add(row(pending.step(), blocked ? Actions.stuck(pending) : "has yet to do this"));
        toldSteps.add(Point.at(step));
      }
    }
  }

  /** Of the idle workers of a pool, one says it all. */
  private boolean waitsLikeAnother(Step step) {
    return step.kind() == StepKind.SYNC
        && failure != null
        && failure.others().stream()
            .map(Failure.PendingStep::step)
            .filter(other -> toldSteps.contains(Point.at(other)))
            .anyMatch(other -> other.site().equals(step.site()) && other.overlaps(step));
  }

  private boolean isHeldWithAllOthers(Step step) {
    return untold.stream().anyMatch(point -> point.thread() == null && point.admits(step));
  }

  private void tellFailure() {
    if (failure == null || failure.isStuck()) {
      return;
    }
    FailingRun run = diagnosis.run();
    boolean isSignal = failure.kind() == Failure.Kind.SIGNAL;
    Activity ending =
        row(
            failure.culprit(),
            isSignal && failure.headline() == null
                ? Summaries.ofSymptom(run.symptom())
                : Summaries.what(run));
    Activity last = rows.isEmpty() ? null : rows.getLast();
    if (last != null
        && last.actor().number() == ending.actor().number()
        && last.place().equals(ending.place())) {
      String action = isSignal ? last.action() + ", then " + ending.action() : ending.action();
      rows.set(rows.size() - 1, new Activity(last.actor(), action, last.stack(), last.code()));
    } else {
      rows.add(ending);
    }
    if (failure.memory() instanceof Memory.EndedFrame ended) {
      int failingRow = rows.size();
      rows.add(failingRow - 1, namer.ending(ended));
      rowNumbers.replaceAll((_, row) -> row == failingRow ? row + 1 : row);
    }
  }

  private void tellUnreached() {
    Map<ThreadName, RunThread> threads = new HashMap<>();
    diagnosis.trace().forEach(step -> threads.putIfAbsent(step.thread().name(), step.thread()));
    if (failure != null) {
      failure
          .others()
          .forEach(
              other -> threads.putIfAbsent(other.step().thread().name(), other.step().thread()));
    }
    RunThread anyOther =
        new RunThread(Actor.ANY_OTHER, new ThreadName(""), Site.UNKNOWN, Context.NONE);
    for (Point point : untold) {
      RunThread thread =
          point.thread() == null ? anyOther : threads.getOrDefault(point.thread(), anyOther);
      rows.add(
          namer.withCode(namer.activity(thread, point.site(), "has yet to do this"), point.site()));
      rowNumbers.put(point, rows.size());
    }
  }

  private Activity row(Step step, String action) {
    return namer.withCode(namer.activity(step, action), step.site());
  }

  private Story.@Nullable Swap swap() {
    Diagnosis.Swapped swapped = diagnosis.swapped();
    if (swapped == null) {
      return null;
    }
    return new Story.Swap(
        rowNumbers.getOrDefault(swapped.chain().first(), 0),
        rowNumbers.getOrDefault(swapped.chain().last(), 0),
        swapped.rate());
  }
}

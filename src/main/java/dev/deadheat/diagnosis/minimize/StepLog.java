package dev.deadheat.diagnosis.minimize;

import dev.deadheat.model.plan.Site;
import dev.deadheat.model.run.Outcome;
import dev.deadheat.model.run.Recording;
import dev.deadheat.model.run.Step;
import dev.deadheat.model.run.TraceSink;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;

/** The steps of a run that lead up to its failure. */
final class StepLog implements TraceSink {
  private static final int MOST_STEPS = 200_000;

  /** In a hang, later arrivals at a site are the endless loop itself. */
  private static final int MOST_ARRIVALS_IN_A_HANG = 512;

  private static final int LAPS_KEPT = 2;

  private record Place(int thread, Site site) {
    static Place of(Step step) {
      return new Place(step.thread().number(), step.site());
    }
  }

  private final boolean isHang;
  private final Deque<Step> steps = new ArrayDeque<>();
  private final Set<Place> endless = new HashSet<>();

  StepLog(boolean isHang) {
    this.isHang = isHang;
  }

  /** What to record of a run that will be about as long as this one. */
  Recording recordingLike(Outcome earlier) {
    return Recording.everyStepFrom(isHang ? 0 : Math.max(0, earlier.tally().steps() - MOST_STEPS));
  }

  @Override
  public void step(Step step) {
    if (isHang && step.nth() > MOST_ARRIVALS_IN_A_HANG) {
      endless.add(Place.of(step));
      return;
    }
    if (isHang && (step.nth() == 0 || steps.size() == MOST_STEPS)) {
      return;
    }
    if (steps.size() == MOST_STEPS) {
      steps.removeFirst();
    }
    steps.addLast(step);
  }

  /** Of an endless loop, only the first laps after all else has stopped. */
  List<Step> steps() {
    List<Step> all = List.copyOf(steps);
    int end = all.size();
    while (end > 0 && endless.contains(Place.of(all.get(end - 1)))) {
      end--;
    }
    Map<Place, Integer> laps = new HashMap<>();
    Stream<Step> firstLaps =
        all.subList(end, all.size()).stream()
            .filter(step -> laps.merge(Place.of(step), 1, Integer::sum) <= LAPS_KEPT);
    return Stream.concat(all.subList(0, end).stream(), firstLaps).toList();
  }
}

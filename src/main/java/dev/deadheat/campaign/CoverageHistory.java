package dev.deadheat.campaign;

import dev.deadheat.model.finding.Exploration;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;

/** Coverage over time, thinned so that it stays small however long a hunt lasts. */
final class CoverageHistory {
  private static final int MOST_MOMENTS = 256;

  private final List<Exploration.Moment> moments = new ArrayList<>();
  private Duration gap = Duration.ofMillis(10);

  /** Later moments are to count their time and runs from the start of the earlier ones. */
  CoverageHistory(List<Exploration.Moment> earlier) {
    moments.addAll(earlier);
  }

  void add(Exploration.Moment now) {
    int count = moments.size();
    // The newest is always kept, since it says when the coverage last grew.
    if (count > 1
        && moments.getLast().elapsed().minus(moments.get(count - 2).elapsed()).compareTo(gap) < 0) {
      moments.removeLast();
    }
    moments.add(now);
    if (moments.size() > MOST_MOMENTS) {
      List<Exploration.Moment> all = List.copyOf(moments);
      moments.clear();
      gap = gap.multipliedBy(2);
      all.forEach(this::add);
    }
  }

  List<Exploration.Moment> moments() {
    return List.copyOf(moments);
  }
}

package dev.deadheat.campaign;

import static org.assertj.core.api.Assertions.assertThat;

import dev.deadheat.model.finding.Exploration;
import java.time.Duration;
import java.util.List;
import java.util.SplittableRandom;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;

class CoverageHistoryTest {
  @Property(seed = "1", tries = 30)
  void aLongHuntKeepsFewMomentsAndAmongThemItsFirstAndLast(@ForAll long seed) {
    SplittableRandom random = new SplittableRandom(seed);
    CoverageHistory growth = new CoverageHistory(List.of());
    int count = random.nextInt(1, 20_000);
    Duration elapsed = Duration.ZERO;
    for (int run = 1; run <= count; run++) {
      elapsed = elapsed.plusMillis(random.nextInt(1000));
      growth.add(new Exploration.Moment(elapsed, run, run, 0, 0));
    }
    assertThat(growth.moments().stream().map(Exploration.Moment::runs).toList())
        .hasSizeBetween(Math.min(count, 100) / 2, 256)
        .isSorted()
        .startsWith(1L)
        .endsWith((long) count);
  }
}

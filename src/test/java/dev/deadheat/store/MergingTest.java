package dev.deadheat.store;

import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;

import dev.deadheat.model.finding.Activity;
import dev.deadheat.model.finding.Finding;
import dev.deadheat.model.finding.HuntResult;
import dev.deadheat.model.finding.Race;
import dev.deadheat.model.finding.Story;
import dev.deadheat.model.finding.TestPlace;
import dev.deadheat.model.plan.Site;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import net.jqwik.api.constraints.Size;
import org.junit.jupiter.api.Test;

class MergingTest {
  private static final HuntResult WHOLE = SavedReport.read(SavedReportTest.RELEASED).result();
  private static final Finding FAILURE = WHOLE.findings().getFirst();
  private static final Finding HARMLESS = WHOLE.findings().getLast();
  private static final Finding TIMING = WHOLE.timingAssumptions().getFirst();

  @Test
  void oneResultStaysAsItIs() {
    assertThat(Merging.of(List.of(WHOLE))).isEqualTo(WHOLE);
  }

  @Test
  void runsAreSummedAndPairsAreNot() {
    HuntResult merged = Merging.of(List.of(WHOLE, WHOLE));

    assertThat(merged.coverage().runs()).isEqualTo(2 * WHOLE.coverage().runs());
    assertThat(merged.funnel()).isEqualTo(WHOLE.funnel());
    assertThat(merged.findings()).isEqualTo(WHOLE.findings());
  }

  @Test
  void theBestExplainedOfAnIdWinsWhereverItComes() {
    Finding unshrunk =
        withStory(FAILURE, new Story(List.of(), new Story.Rate(0, 0), null, Set.of()));
    List<Activity> steps = requireNonNull(FAILURE.harm()).story().steps();
    Finding unreliable =
        withStory(FAILURE, new Story(steps, new Story.Rate(11, 20), null, Set.of()));

    assertThat(merge(unshrunk, FAILURE, unreliable)).singleElement().isSameAs(FAILURE);
    assertThat(merge(unshrunk, unreliable)).singleElement().isSameAs(unreliable);
  }

  @Test
  void aRaceWhoseHarmAnotherSearchSawIsListedOnlyThere() {
    Race race = FAILURE.races().getFirst();
    Race elsewhere =
        new Race(moved(race.second()), moved(race.first()), race.variable(), false, false, null);
    Race other = HARMLESS.races().getFirst();
    Finding covered =
        new Finding(
            "000001",
            1,
            "",
            List.of(elsewhere),
            null,
            HARMLESS.replay(),
            TestPlace.NONE,
            null,
            null);
    Finding partly =
        new Finding(
            "000002",
            1,
            "",
            List.of(race, other),
            null,
            HARMLESS.replay(),
            TestPlace.NONE,
            null,
            null);

    assertThat(merge(covered, partly, FAILURE)).containsExactly(FAILURE, partly);
  }

  @Test
  void aTimingAssumptionThatIsAlsoAFindingIsDropped() {
    Finding failure =
        new Finding(
            "000001",
            1,
            TIMING.summary(),
            List.of(),
            FAILURE.harm(),
            TIMING.replay(),
            TestPlace.NONE,
            null,
            null);

    HuntResult merged = Merging.of(List.of(WHOLE, resultOf(List.of(failure), List.of())));

    assertThat(merged.timingAssumptions()).isEmpty();
    assertThat(merged.findings()).startsWith(failure, FAILURE);
  }

  @Test
  void notesComeOnceAndTheirCountsAreSummed() {
    HuntResult merged =
        Merging.of(
            List.of(
                resultOf(List.of(), List.of("It forks.", "Runs stopped: 2.")),
                resultOf(List.of(), List.of("Runs stopped: 3.", "It forks."))));

    assertThat(merged.notes()).containsExactly("It forks.", "Runs stopped: 5.");
  }

  @Property(tries = 50, seed = "4")
  void anySplitMergesToEachOfItsFindingsOnce(
      @ForAll @Size(min = 1, max = 8) List<@IntRange(max = 2) Integer> picks) {
    Finding[] picked = picks.stream().map(WHOLE.findings()::get).toArray(Finding[]::new);

    assertThat(merge(picked))
        .containsExactlyInAnyOrderElementsOf(new HashSet<>(List.of(picked)))
        .isSortedAccordingTo(Comparator.comparing(Finding::effect));
  }

  private static List<Finding> merge(Finding... oneForEachSearch) {
    return Merging.of(
            Stream.of(oneForEachSearch)
                .map(finding -> resultOf(List.of(finding), List.of()))
                .toList())
        .findings();
  }

  private static HuntResult resultOf(List<Finding> findings, List<String> notes) {
    return new HuntResult(
        WHOLE.stop(),
        findings,
        List.of(),
        WHOLE.funnel(),
        WHOLE.coverage(),
        WHOLE.exploration(),
        notes,
        List.of(),
        null);
  }

  private static Finding withStory(Finding finding, Story story) {
    Finding.Harm harm = new Finding.Harm(story, List.of(), null, List.of(), null, List.of());
    return new Finding(
        finding.id(),
        1,
        finding.summary(),
        finding.races(),
        harm,
        finding.replay(),
        TestPlace.NONE,
        null,
        null);
  }

  private static Race.Side moved(Race.Side side) {
    Site site = new Site("/another/shard" + side.site().module(), side.site().offset());
    return new Race.Side(site, side.isWrite(), side.locksHeld(), side.activity(), side.code());
  }
}

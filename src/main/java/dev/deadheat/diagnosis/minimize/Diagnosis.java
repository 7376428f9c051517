package dev.deadheat.diagnosis.minimize;

import dev.deadheat.diagnosis.FailingRun;
import dev.deadheat.model.finding.Story;
import dev.deadheat.model.plan.Chain;
import dev.deadheat.model.plan.SitePair;
import dev.deadheat.model.run.Step;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A failure and its cause, before any site has a name.
 *
 * @param run the failing run that the schedule saves
 * @param order what a replay enforces where the switches mean nothing
 * @param trace that run's last steps
 * @param races the proved races that the order decides, the last first
 */
public record Diagnosis(
    FailingRun run,
    List<Chain> order,
    List<Step> trace,
    Story.Rate rate,
    @Nullable Swapped swapped,
    List<SitePair> races,
    Outline outline) {
  /** How often it failed with this one chain the other way round. */
  public record Swapped(Chain chain, Story.Rate rate) {}

  /**
   * What the story tells.
   *
   * @param chains those of the order that the rates are about
   * @param keySteps further steps of the trace that show why they matter
   */
  public record Outline(List<Chain> chains, List<Step> keySteps, Set<Story.Caveat> caveats) {}

  /** Of a failure that has no order. */
  public static Diagnosis unordered(FailingRun run, List<Step> trace, Story.Rate rate) {
    Outline nothing = new Outline(List.of(), List.of(), Set.of());
    return new Diagnosis(run, List.of(), trace, rate, null, List.of(), nothing);
  }

  /** The run as it happened, with nothing shrunk. */
  public static Diagnosis unshrunk(FailingRun run) {
    return untold(run, new Story.Rate(0, 0), Set.of());
  }

  /** The run as it happened, with no order blamed. */
  static Diagnosis untold(FailingRun run, Story.Rate rate, Set<Story.Caveat> caveats) {
    List<SitePair> races = run.racesOrdered().stream().map(Chain::sites).toList();
    Outline nothing = new Outline(List.of(), List.of(), caveats);
    return new Diagnosis(run, run.plan().chains(), List.of(), rate, null, races, nothing);
  }

  public boolean needsNoOrder() {
    return order.isEmpty()
        && rate.isAlways()
        && !outline.caveats().contains(Story.Caveat.NOT_ISOLATED);
  }

  /** Keeps only these races, and adds those at the story's steps that were proved later. */
  public Diagnosis withRacesAmong(Set<SitePair> proved) {
    Stream<SitePair> ordered =
        Stream.concat(outline.chains().reversed().stream(), order.reversed().stream())
            .filter(chain -> chain.points().size() == 2)
            .map(Chain::sites)
            .filter(proved::contains);
    List<SitePair> all =
        Stream.concat(races.stream().filter(proved::contains), ordered).distinct().toList();
    if (all.isEmpty()) {
      // The order may hold a thread just short of the race, and so name only one side of it.
      all = proved.stream().filter(this::hasStepAt).toList();
    }
    return new Diagnosis(run, order, trace, rate, swapped, all, outline);
  }

  private boolean hasStepAt(SitePair race) {
    return Chain.sitesOf(outline.chains()).anyMatch(race::has);
  }
}

package dev.deadheat.model.plan;

import dev.deadheat.model.finding.Effect;
import dev.deadheat.model.finding.Symptom;
import dev.deadheat.model.run.RunOptions;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;

/**
 * How to make one finding happen again.
 *
 * @param order the shrunk points
 * @param switches every switch of one run that showed the symptom
 * @param isPlain whether it came only in runs with no control, and so has no order and no switches
 */
public record Replay(
    Symptom symptom,
    List<Chain> order,
    List<Switch> switches,
    RunOptions runOptions,
    ScheduleAnchors scheduleAnchors,
    boolean isPlain) {

  public Replay(Symptom symptom, List<Chain> order, List<Switch> switches, RunOptions runOptions) {
    this(symptom, order, switches, runOptions, ScheduleAnchors.NONE, false);
  }

  public Replay with(ScheduleAnchors others) {
    return new Replay(symptom, order, switches, runOptions, others, isPlain);
  }

  public Replay withSwitches(List<Switch> others) {
    return new Replay(symptom, order, others, runOptions, scheduleAnchors, isPlain);
  }

  /** Those without which it cannot be enforced: the points' and, of a race, its sides. */
  public Set<Site> neededSites() {
    Set<Site> sites =
        new TreeSet<>(symptom.effect() == Effect.NONE_SEEN ? symptom.sites() : Set.of());
    Chain.sitesOf(order).forEach(sites::add);
    return sites;
  }

  /** Every site that it names. */
  public Set<Site> sites() {
    Set<Site> sites = neededSites();
    sites.addAll(symptom.sites());
    sites.addAll(runOptions.tolerated());
    scheduleAnchors.steps().keySet().forEach(point -> sites.add(point.site()));
    Chain.pointsOf(order).forEach(point -> sites.addAll(point.callers()));
    return sites;
  }

  /** A hang is played to the start of its endless part, and then left to show that it is one. */
  public Plan plan() {
    if (switches.isEmpty() && !order.isEmpty()) {
      // A target that does not repeat its runs has no switches to play.
      return Plan.of(Policy.nonPreemptive(0)).withChains(order);
    }
    if (symptom.effect() == Effect.NONE_SEEN) {
      // The probe looks for a race witness only at sites that it watches.
      Plan plan = Plan.of(Policy.nonPreemptive(0).watching(symptom.sites())).after(switches);
      return symptom.isRaceByHappensBefore() ? plan.followingOrders() : plan;
    }
    if (symptom.effect() == Effect.HANG) {
      return Plan.playing(switches);
    }
    return Plan.playing(Stream.concat(switches.stream(), Stream.of(Switch.NEVER)).toList());
  }
}

package dev.deadheat.replay;

import dev.deadheat.analysis.races.Policies;
import dev.deadheat.diagnosis.FailingRun;
import dev.deadheat.diagnosis.Symptoms;
import dev.deadheat.model.finding.Schedule;
import dev.deadheat.model.finding.Symptom;
import dev.deadheat.model.launch.VirtualEnvironment;
import dev.deadheat.model.plan.Chain;
import dev.deadheat.model.plan.Plan;
import dev.deadheat.model.plan.Policy;
import dev.deadheat.model.plan.Replay;
import dev.deadheat.model.plan.Site;
import dev.deadheat.model.plan.SiteMapping;
import dev.deadheat.model.plan.Switch;
import dev.deadheat.model.run.Outcome;
import dev.deadheat.model.run.Recording;
import dev.deadheat.model.run.RunOptions;
import dev.deadheat.model.run.TraceSink;
import dev.deadheat.runner.Target;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.BooleanSupplier;

/**
 * Gives a schedule of another revision switches that hold for this one.
 *
 * <p>Switches count steps, and a release may count more calls as steps. The points of the order
 * name sites, which stay. So if the saved switches no longer give the finding, the order is
 * enforced until a run gives it, and that run's switches take their place.
 *
 * @param target of the schedule's own build; it should not show the program's output
 */
public record ScheduleMigration(Schedule saved, Target target, BooleanSupplier isInterrupted) {
  private static final int MOST_ATTEMPTS = 500;
  private static final Duration LONGEST_SEARCH = Duration.ofSeconds(30);

  /** A kernel's schedule has no switches, and neither has one of plain runs. */
  public static boolean isNeeded(Schedule schedule) {
    return schedule.virtualEnvironment().revision() != VirtualEnvironment.LATEST_REVISION
        && !schedule.replay().switches().isEmpty();
  }

  /** The saved schedule itself, if its switches hold or no others are found. */
  public Schedule migrate(SiteMapping sites) {
    if (holds(saved)) {
      return saved;
    }
    Replay old = saved.replay();
    List<Chain> order = old.order().stream().map(new SiteCopies(sites)::moved).toList();
    Symptom symptom =
        new Symptom(
            old.symptom().effect(),
            Set.copyOf(sites.ofAll(old.symptom().sites())),
            old.symptom().detail());
    Set<Site> watched = new HashSet<>(sites.ofAll(old.neededSites()));
    RunOptions options = RebuiltReplayer.enforcing(old.runOptions(), sites, Recording.NOTHING);
    Symptoms symptoms = new Symptoms(target::modules);

    long end = System.nanoTime() + LONGEST_SEARCH.toNanos();
    long switchPoints = 0;
    for (int attempt = 0;
        attempt < MOST_ATTEMPTS && System.nanoTime() < end && !isInterrupted.getAsBoolean();
        attempt++) {
      Plan plan = Plan.of(policy(attempt, switchPoints, watched)).withChains(order);
      // An order may need the run's start as it was, as far as the old switches still lead.
      plan = attempt % 2 == 0 ? plan : plan.after(start(old, attempt / 2));
      Outcome outcome = target.run(plan, options, TraceSink.NONE);
      switchPoints = outcome.tally().switchPoints();
      if (symptoms.shows(outcome, symptom)) {
        Replay found = new FailingRun(plan, options, outcome, symptom).replay(order);
        Schedule migrated = saved.replayedBy(old.withSwitches(found.switches()));
        if (holds(migrated)) {
          return migrated;
        }
      }
    }
    return saved;
  }

  private static Policy policy(int attempt, long switchPoints, Set<Site> watched) {
    return switch (attempt / 2 % 3) {
      case 0 -> Policy.nonPreemptive(attempt).watching(watched);
      case 1 -> Policies.partialOrder(attempt, switchPoints, watched);
      default -> Policies.pct(attempt, 2, switchPoints, watched);
    };
  }

  /** All of the switches, then three quarters, and so on in turn. */
  private static List<Switch> start(Replay old, int round) {
    return old.switches().subList(0, old.switches().size() * (4 - round % 4) / 4);
  }

  private boolean holds(Schedule schedule) {
    return new Replayer(schedule).replay(target, 1, isInterrupted).reproduced() > 0;
  }
}

package dev.deadheat.replay;

import dev.deadheat.binary.debuginfo.Symbolizer;
import dev.deadheat.model.BadInputException;
import dev.deadheat.model.finding.Finding;
import dev.deadheat.model.finding.HuntResult;
import dev.deadheat.model.finding.Race;
import dev.deadheat.model.finding.Schedule;
import dev.deadheat.model.identity.Bug;
import dev.deadheat.model.plan.Site;
import dev.deadheat.runner.Target;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BooleanSupplier;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Whether a fix holds: each finding's own order is tried, and then a search near its sites. */
public final class Verification {
  /** {@code lines} give the verdict in words. */
  public record Result(String id, String summary, Verdict.Kind kind, List<String> lines) {}

  private record Tried(Schedule schedule, Verdict verdict, Set<Site> nearbySites) {}

  private static final int MOST_PLAIN_RUNS = 200;
  private static final Duration TIME_FOR_PLAIN_RUNS = Duration.ofSeconds(5);

  private final Symbolizer symbolizer;
  private final List<Bug> oldBugs;
  private final Map<String, Tried> tried = new LinkedHashMap<>();

  public Verification(Symbolizer symbolizer, List<Finding> toVerify) {
    oldBugs = toVerify.stream().map(Bug::new).toList();
    this.symbolizer = symbolizer;
  }

  /** A schedule that cannot be related to this build is not tested, and the others go on. */
  public void replay(
      String id,
      Schedule schedule,
      BuildMatch match,
      Target target,
      BooleanSupplier isInterrupted) {
    if (schedule.replay().isPlain()) {
      long end = System.nanoTime() + TIME_FOR_PLAIN_RUNS.toNanos();
      Verdict verdict =
          PlainReplayer.replay(
              schedule,
              target,
              MOST_PLAIN_RUNS,
              () -> isInterrupted.getAsBoolean() || System.nanoTime() > end);
      tried.put(id, new Tried(schedule, verdict, Set.of()));
      return;
    }
    Verdict verdict =
        match.isSameBuild()
            ? unchanged(schedule, match, target, isInterrupted)
            : rebuilt(schedule, match, target, isInterrupted);
    tried.put(id, new Tried(schedule, verdict, match.nearbySites()));
  }

  private Verdict rebuilt(
      Schedule schedule, BuildMatch match, Target target, BooleanSupplier isInterrupted) {
    RebuiltReplayer replayer;
    try {
      replayer = new RebuiltReplayer(schedule, match, symbolizer);
    } catch (BadInputException unmappable) {
      return new Verdict(
          Verdict.Kind.UNTESTED, 0, 0, List.of(String.valueOf(unmappable.getMessage())));
    }
    return replayer.replay(target, 1, isInterrupted);
  }

  /** The same code cannot have been fixed, so a replay that misses says nothing. */
  private static Verdict unchanged(
      Schedule saved, BuildMatch match, Target target, BooleanSupplier isInterrupted) {
    Schedule schedule =
        ScheduleMigration.isNeeded(saved)
            ? new ScheduleMigration(saved, target, isInterrupted).migrate(match.siteMapping())
            : saved;
    Verdict verdict = new Replayer(schedule).replay(target, 1, isInterrupted);
    String reason = ": this is the build in which it was found.";
    return verdict.reproduced() > 0
        ? new Verdict(Verdict.Kind.FAILS, 1, 1, List.of("still fails" + reason))
        : new Verdict(
                Verdict.Kind.UNTESTED, 0, verdict.runs(), List.of("nothing was tested" + reason))
            .adding(verdict.lines());
  }

  /** Where the search should look. Empty, for everywhere, if some finding's functions are gone. */
  public Set<Site> focus() {
    return tried.values().stream().anyMatch(each -> each.nearbySites().isEmpty())
        ? Set.of()
        : tried.values().stream()
            .flatMap(each -> each.nearbySites().stream())
            .collect(Collectors.toSet());
  }

  /** Takes in those of the search's findings that bear on the fix. */
  public List<Result> results(HuntResult search, Predicate<Finding> bearsOnFix) {
    List<Result> results = new ArrayList<>();
    tried.forEach((id, each) -> results.add(result(id, each, search, bearsOnFix)));
    return results;
  }

  private Result result(String id, Tried old, HuntResult search, Predicate<Finding> bearsOnFix) {
    Verdict.Kind kind = old.verdict().kind();
    List<String> lines = new ArrayList<>(old.verdict().lines());
    List<Finding> near =
        search.findings().stream()
            .filter(bearsOnFix)
            .filter(found -> isNear(found, id, old))
            .toList();
    for (Finding found : near) {
      String again = kind == Verdict.Kind.FAILS ? "found again" : "but another order near it fails";
      String what = found.harm() == null ? again.replace("fails", "races") : again;
      lines.add(
          "%s: %s: %s [%s]".formatted(what, found.effect().label(), found.summary(), found.id()));
    }
    boolean wasSearched =
        search.stop() != HuntResult.Stop.INTERRUPTED && search.coverage().mostThreads() > 1;
    if (!near.isEmpty()) {
      kind = Verdict.Kind.FAILS;
    } else if (kind == Verdict.Kind.DOES_NOT_FAIL && !wasSearched) {
      kind = Verdict.Kind.UNTESTED;
      lines.add("but the search near it was interrupted, or saw no second thread.");
    } else if (kind != Verdict.Kind.FAILS && wasSearched) {
      lines.add("the search near it found nothing.");
    }
    return new Result(id, old.schedule().summary(), kind, lines);
  }

  /** A finding that is an old bug belongs to that one alone. */
  private boolean isNear(Finding found, String id, Tried old) {
    List<String> same =
        oldBugs.stream().filter(new Bug(found)::isSameAs).map(bug -> bug.finding().id()).toList();
    if (!same.isEmpty()) {
      return same.contains(id);
    }
    return Stream.concat(
            found.replay().sites().stream(),
            found.races().stream().flatMap(race -> race.sides().stream()).map(Race.Side::site))
        .anyMatch(old.nearbySites()::contains);
  }
}

package dev.deadheat.report;

import dev.deadheat.model.finding.Finding;
import dev.deadheat.model.finding.HuntResult;
import dev.deadheat.model.identity.Bug;
import dev.deadheat.model.run.LoadedModule;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Tells which findings a baseline already has, though lines, seeds and checkouts differ. */
public final class KnownFindings implements Predicate<Finding> {
  private final List<Bug> known;

  public KnownFindings(HuntResult baseline) {
    known = baseline.everyFinding().stream().map(Bug::new).toList();
  }

  @Override
  public boolean test(Finding finding) {
    return new Bug(finding)
        .isAmong(known.stream().filter(bug -> mayStandFor(bug.finding(), finding)).toList());
  }

  /**
   * A finding is news where the baseline was unsure or saw a timing assumption, since those failed
   * no build. But releases from before there were identities took more for timing assumptions.
   */
  private static boolean mayStandFor(Finding known, Finding finding) {
    return (!known.isUnsure() || finding.isUnsure())
        && (!known.isTimingAssumption() || finding.isTimingAssumption() || known.identity() == null)
        && mayBeOneProgram(known, finding);
  }

  /** The programs of a suite may each have a main and a counter of their own. */
  private static boolean mayBeOneProgram(Finding a, Finding b) {
    String test = a.test().test();
    String other = b.test().test();
    return test == null
        || other == null
        || test.equals(other)
        || !Collections.disjoint(fileNames(a), fileNames(b));
  }

  private static Set<String> fileNames(Finding finding) {
    return Stream.concat(
            finding.races().stream().flatMap(race -> race.activities().stream()),
            finding.threads().stream())
        .flatMap(activity -> Stream.ofNullable(activity.place().file()))
        .map(LoadedModule::fileName)
        .collect(Collectors.toSet());
  }
}

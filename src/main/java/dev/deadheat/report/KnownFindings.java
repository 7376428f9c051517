package dev.deadheat.report;

import dev.deadheat.model.Finding;
import dev.deadheat.model.HuntResult;
import dev.deadheat.model.Race;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Tells which findings a baseline already has, though lines, seeds and checkouts differ. */
public final class KnownFindings implements Predicate<Finding> {
  /** What merging adds to an id that two programs share. */
  private static final Pattern ID_SUFFIX = Pattern.compile("-\\d+$");

  private final Map<String, List<Finding>> byId = new HashMap<>();
  private final Map<List<String>, List<Finding>> byRace = new HashMap<>();

  public KnownFindings(HuntResult baseline) {
    for (Finding known : baseline.everyFinding()) {
      byId.computeIfAbsent(stem(known), _ -> new ArrayList<>()).add(known);
      for (Race race : known.races()) {
        byRace.computeIfAbsent(names(race), _ -> new ArrayList<>()).add(known);
      }
    }
  }

  @Override
  public boolean test(Finding finding) {
    return hasSameId(finding) || hasSameCause(finding);
  }

  /** Two assertions in main have one id, even if other variables are to blame. */
  private boolean hasSameId(Finding finding) {
    return byId.getOrDefault(stem(finding), List.of()).stream()
        .filter(known -> mayStandFor(known, finding))
        .anyMatch(
            known ->
                known.races().isEmpty()
                    || finding.races().isEmpty()
                    || !Collections.disjoint(names(known), names(finding)));
  }

  /** Another seed may show a known race by another effect. Harm is news where none was seen. */
  private boolean hasSameCause(Finding finding) {
    return finding.races().stream()
        .limit(1)
        .flatMap(race -> byRace.getOrDefault(names(race), List.of()).stream())
        .filter(known -> mayStandFor(known, finding))
        .anyMatch(known -> known.harm() != null || finding.harm() == null);
  }

  /** A sure race is news where the baseline was unsure, since that one failed no build. */
  private static boolean mayStandFor(Finding known, Finding finding) {
    return (!known.isUnsure() || finding.isUnsure()) && mayBeOneProgram(known, finding);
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
    Finding.Harm harm = finding.harm();
    return Stream.concat(
            finding.races().stream()
                .flatMap(race -> race.sides().stream())
                .map(Race.Side::activity),
            harm == null ? Stream.empty() : harm.threads().stream())
        .flatMap(activity -> Stream.ofNullable(activity.place().file()))
        .map(file -> file.substring(file.lastIndexOf('/') + 1))
        .collect(Collectors.toSet());
  }

  private static String stem(Finding finding) {
    return ID_SUFFIX.matcher(finding.id()).replaceFirst("");
  }

  private static Set<String> names(Finding finding) {
    return finding.races().stream()
        .flatMap(race -> names(race).stream())
        .collect(Collectors.toSet());
  }

  /** Its global variable, or else its two functions. */
  private static List<String> names(Race race) {
    String global = race.variable().global();
    return global != null
        ? List.of(global)
        : race.sides().stream().map(side -> side.activity().place().shortName()).sorted().toList();
  }
}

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
        .anyMatch(known -> known.harm() != null || finding.harm() == null);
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

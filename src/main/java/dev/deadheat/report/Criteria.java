package dev.deadheat.report;

import dev.deadheat.model.finding.Assessment;
import dev.deadheat.model.finding.FailOn;
import dev.deadheat.model.finding.Finding;
import dev.deadheat.model.finding.TsanVerdict;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * A project's rules for which findings count.
 *
 * @param isKnown whether the baseline has a finding; null without a baseline
 */
public record Criteria(
    Suppressions suppressions, @Nullable Predicate<Finding> isKnown, FailOn failOn) {

  public Assessment assess(List<Finding> findings, List<TsanVerdict> warnings) {
    Map<String, List<String>> suppressedBy = new HashMap<>();
    for (Finding finding : findings) {
      List<String> covering = suppressions.covering(finding);
      if (!covering.isEmpty()) {
        suppressedBy.put(finding.id(), covering);
      }
    }
    Set<String> known =
        isKnown == null
            ? null
            : findings.stream().filter(isKnown).map(Finding::id).collect(Collectors.toSet());
    return new Assessment(suppressedBy, known, failOn, warnings);
  }

  public boolean counts(Finding finding) {
    return assess(List.of(finding), List.of()).statusOf(finding) == Assessment.Status.COUNTS;
  }
}

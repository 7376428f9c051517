package dev.deadheat.model.finding;

import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * What a project's own rules make of a search's findings.
 *
 * @param suppressedBy the suppressions that cover a finding, by its id
 * @param inBaseline the ids of those that the baseline has; null without a baseline
 * @param warnings what became of the warnings that the search started from
 */
public record Assessment(
    Map<String, List<String>> suppressedBy,
    @Nullable Set<String> inBaseline,
    FailOn failOn,
    List<TsanVerdict> warnings) {
  public static final Assessment NONE = new Assessment(Map.of(), null, FailOn.FINDINGS, List.of());

  /** Whether a finding gives the exit status 66, or why not. */
  public enum Status {
    COUNTS,
    NOT_CHOSEN,
    IN_BASELINE,
    SUPPRESSED;

    public boolean isNews() {
      return this == COUNTS || this == NOT_CHOSEN;
    }
  }

  public Status statusOf(Finding finding) {
    if (suppressedBy.containsKey(finding.id())) {
      return Status.SUPPRESSED;
    }
    if (inBaseline != null && inBaseline.contains(finding.id())) {
      return Status.IN_BASELINE;
    }
    return failOn.includes(finding) ? Status.COUNTS : Status.NOT_CHOSEN;
  }
}

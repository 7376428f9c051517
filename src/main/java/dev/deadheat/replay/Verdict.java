package dev.deadheat.replay;

import java.util.ArrayList;
import java.util.List;

/**
 * What replays say about a finding.
 *
 * @param lines the verdict in words, and then its details
 */
public record Verdict(Kind kind, int reproduced, int runs, List<String> lines) {
  public enum Kind {
    FAILS,
    /** The order is impossible, or it was kept and did no harm. */
    DOES_NOT_FAIL,
    /** The points are gone or were never reached. That is no pass. */
    UNTESTED
  }

  public Verdict adding(List<String> more) {
    List<String> all = new ArrayList<>(lines);
    all.addAll(more);
    return new Verdict(kind, reproduced, runs, all);
  }

  static Verdict pointsAreGone(List<String> missing) {
    List<String> lines = new ArrayList<>(List.of("points are gone, so nothing was tested:"));
    lines.addAll(missing);
    lines.add(
        "An edit or the optimiser has removed them, or this is another program. Hunt it again.");
    return new Verdict(Kind.UNTESTED, 0, 0, lines);
  }
}

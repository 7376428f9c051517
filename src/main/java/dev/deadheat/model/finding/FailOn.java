package dev.deadheat.model.finding;

import dev.deadheat.model.BadInputException;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;

/** Which findings give the exit status 66, in the words of --fail-on. */
public record FailOn(List<String> words) {
  public static final String TIMING = "timing-assumption";
  public static final String UNSURE = "unsure";
  public static final String INCOMPLETE = "incomplete";
  public static final FailOn FINDINGS = new FailOn(List.of("findings"));
  public static final FailOn EVEN_UNSURE = new FailOn(List.of("findings", UNSURE));

  private static final List<String> OTHER_WORDS =
      List.of(TIMING, UNSURE, INCOMPLETE, "findings", "failures", "all", "none");

  /**
   * Takes the words as people type them.
   *
   * @throws BadInputException that names an unknown word
   */
  public static FailOn of(List<String> typed) {
    List<String> known =
        Stream.concat(Stream.of(Effect.values()).map(Effect::label), OTHER_WORDS.stream()).toList();
    List<String> words = new ArrayList<>();
    for (String each : typed) {
      String word = each.strip().toLowerCase(Locale.ROOT);
      word = word.equals("timing") || word.equals(TIMING + "s") ? TIMING : word;
      if (!known.contains(word)) {
        throw new BadInputException(
            "--fail-on does not know \"%s\". Choose from %s."
                .formatted(each, String.join(", ", known)));
      }
      words.add(word);
    }
    return new FailOn(words);
  }

  public boolean includesUnsure() {
    return words.contains("all") || words.contains(UNSURE);
  }

  /** Whether a suite's tests count that were not hunted. */
  public boolean includesIncomplete() {
    return words.contains("all") || words.contains(INCOMPLETE);
  }

  public boolean includes(Finding finding) {
    if (words.contains("all") || words.contains(finding.kind())) {
      return true;
    }
    return !finding.isTimingAssumption()
        && !finding.isUnsure()
        && (words.contains("findings") || (words.contains("failures") && finding.harm() != null));
  }
}

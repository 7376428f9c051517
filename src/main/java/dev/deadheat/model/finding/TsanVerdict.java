package dev.deadheat.model.finding;

import dev.deadheat.model.Labelled;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What became of one warning in ThreadSanitizer's log.
 *
 * @param logLine where it first appears in the log, from 1
 * @param times how often the log has it
 * @param kind in ThreadSanitizer's words, such as "data race"
 * @param places the top of each of its stacks
 * @param finding the id of the finding that shows it; null if no run showed it
 * @param remark a sentence on how it was matched, or on why it was not; may be empty
 */
public record TsanVerdict(
    long logLine,
    int times,
    String kind,
    List<String> places,
    Fate fate,
    @Nullable String finding,
    String remark) {

  /** The worst comes first. */
  public enum Fate implements Labelled {
    HARMFUL,
    NO_HARM_SEEN,
    NOT_MET
  }
}

package dev.deadheat.model.plan;

import dev.deadheat.model.Labelled;
import dev.deadheat.model.finding.Frame;
import java.util.List;

/**
 * A site in words of the source, by which it can be found in another build.
 *
 * @param lines the innermost first, then those at which its function was inlined
 * @param subject the global that an access is in, or the function that is called; empty if unknown
 * @param size of an access, in bytes; 0 if unknown
 * @param rank its place among the steps of its line that are like it, from 0
 * @param alike how many such steps there are
 */
public record Anchor(List<Line> lines, Kind kind, String subject, int size, int rank, int alike) {
  public enum Kind implements Labelled {
    READ,
    WRITE,
    CALL
  }

  /** The texts are without their indentation, and empty if the file could not be read. */
  public record Line(
      String function, String file, int number, String text, String before, String after) {
    public Frame frame() {
      return new Frame(function, file, number);
    }
  }
}

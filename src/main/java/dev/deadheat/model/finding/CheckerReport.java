package dev.deadheat.model.finding;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What a sanitizer's build said while a hunt's orders were played on it.
 *
 * @param orders how many were played
 * @param skipped runs with news whose orders were not, for want of time or of counterparts
 */
public record CheckerReport(String build, int orders, int skipped, List<Warning> warnings) {
  /**
   * One warning.
   *
   * @param kind in the sanitizer's words, such as "data race"
   * @param stacks its first two: the two accesses, or the access and the free
   * @param provedBy the id of the finding that shows the same; null if none does
   */
  public record Warning(
      String tool, String kind, List<List<Frame>> stacks, @Nullable String provedBy) {
    /** The innermost frame of each stack that the program's authors wrote. */
    public List<Frame> places() {
      return stacks.stream()
          .flatMap(stack -> stack.stream().filter(Frame::isOwnSource).limit(1))
          .toList();
    }
  }
}

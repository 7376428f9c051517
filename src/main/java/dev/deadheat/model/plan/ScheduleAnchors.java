package dev.deadheat.model.plan;

import dev.deadheat.model.BadInputException;
import java.util.Comparator;
import java.util.Map;
import java.util.Optional;

/**
 * What a schedule says of its points beyond their addresses. Early releases saved none of it.
 *
 * @param anchors of those sites that have a source line
 * @param steps for each point that the story tells, its step, counted from 1
 * @param storyLength how many steps the story has; those with no point are its failure
 */
public record ScheduleAnchors(
    Map<Site, Anchor> anchors, Map<Point, Integer> steps, int storyLength) {
  public static final ScheduleAnchors NONE = new ScheduleAnchors(Map.of(), Map.of(), 0);

  /**
   * The point to stop before; empty if the step is the failure itself.
   *
   * @throws BadInputException if the story has no such step
   */
  public Optional<Point> pointOfStep(int step) {
    if (storyLength == 0) {
      throw new BadInputException(
          "this schedule has no story, so --step has nothing to count. Leave it out to stop at the"
              + " failure; if an earlier release saved the schedule, hunt again.");
    }
    if (step < 1 || step > storyLength) {
      throw new BadInputException(
          "--step must be from 1 to " + storyLength + ", as the story's steps.");
    }
    return steps.entrySet().stream()
        .filter(entry -> entry.getValue() == step)
        .map(Map.Entry::getKey)
        .max(Comparator.comparingInt(Point::nth));
  }
}

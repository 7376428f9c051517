package dev.deadheat.model.finding;

import java.util.List;

/**
 * What a thread does somewhere.
 *
 * @param action in words, such as "writes NULL"
 * @param stack from the inside out; may be empty
 * @param code the instructions around a step of a story that has no source
 */
public record Activity(Actor actor, String action, List<Frame> stack, List<String> code) {
  public Activity(Actor actor, String action, List<Frame> stack) {
    this(actor, action, stack, List.of());
  }

  public Frame place() {
    return Frame.placeIn(stack);
  }
}

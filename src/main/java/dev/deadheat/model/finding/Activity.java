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

  /** The innermost frame that the program's own authors wrote. */
  public Frame place() {
    return stack.stream()
        .filter(Frame::isOwnSource)
        .findFirst()
        .or(() -> stack.stream().filter(frame -> !frame.isPrebuilt()).findFirst())
        .orElse(stack.isEmpty() ? new Frame("?", null, 0) : stack.getFirst());
  }
}

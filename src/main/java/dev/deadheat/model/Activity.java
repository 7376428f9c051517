package dev.deadheat.model;

import java.util.List;

/**
 * What a thread does somewhere.
 *
 * @param action in words, such as "writes NULL"
 * @param stack from the inside out; may be empty
 */
public record Activity(Actor actor, String action, List<Frame> stack) {
  /** The innermost frame that the program's own authors wrote. */
  public Frame place() {
    return stack.stream()
        .filter(Frame::isOwnSource)
        .findFirst()
        .or(() -> stack.stream().filter(frame -> !frame.isPrebuilt()).findFirst())
        .orElse(stack.isEmpty() ? new Frame("?", null, 0) : stack.getFirst());
  }
}

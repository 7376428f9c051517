package dev.deadheat.model.finding;

import dev.deadheat.model.plan.ThreadName;
import java.util.List;

/**
 * A thread as a reader knows it.
 *
 * @param number 0 for main
 */
public record Actor(int number, ThreadName name, String routine, List<Frame> createdAt) {
  /** The number of the actor that stands for all threads but those named. */
  public static final int ANY_OTHER = -1;

  /** How the routine begins for a step in a signal handler. */
  public static final String HANDLER = "handler of ";
}

package dev.deadheat.model.run;

import dev.deadheat.model.plan.Context;
import dev.deadheat.model.plan.Site;
import dev.deadheat.model.plan.ThreadName;

/**
 * A thread of one run.
 *
 * @param number its place in the order of creation; main is 0
 */
public record RunThread(int number, ThreadName name, Site routine, Context creation) {
  public static final RunThread MAIN =
      new RunThread(0, ThreadName.MAIN, Site.UNKNOWN, Context.NONE);
}

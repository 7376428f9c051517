package dev.deadheat.model;

/**
 * A thread of one run.
 *
 * @param number its place in the order of creation; main is 0
 */
public record RunThread(int number, ThreadName name, Site routine, Context creation) {
  public static final RunThread MAIN =
      new RunThread(0, ThreadName.MAIN, Site.UNKNOWN, Context.NONE);
}

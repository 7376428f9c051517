package dev.deadheat.model.plan;

import dev.deadheat.model.probe.Probe;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Names a thread by who created it: {@code main.2.1} is the first child of main's second child. The
 * first thread of a process has a rank beyond those of threads; see probe/ipc/processes.h.
 */
public record ThreadName(String path) {
  public static final ThreadName MAIN = new ThreadName("main");

  /** Added to its place among the forks of one thread. */
  public static final int FORKED_RANK = Probe.FORKED_RANK;

  /** An executed program counts as a child of main, whoever started it. */
  private static final Pattern PROGRAM = Pattern.compile("main\\.3\\d{6}(?=\\.|$)");

  private static final Pattern PROCESS = Pattern.compile(".*\\.[23]\\d{6}(?=\\.|$)");

  public ThreadName child(int rank) {
    return new ThreadName(path + "." + rank);
  }

  /** The first thread of its process. */
  public ThreadName process() {
    return startThatIs(PROCESS);
  }

  /** The first thread of its program, which may since have forked. */
  public ThreadName program() {
    return startThatIs(PROGRAM);
  }

  private ThreadName startThatIs(Pattern pattern) {
    Matcher start = pattern.matcher(path);
    return start.lookingAt() ? new ThreadName(start.group()) : MAIN;
  }

  public boolean isInChild() {
    return !process().equals(MAIN);
  }

  public boolean isFirstOfChild() {
    return isInChild() && equals(process());
  }

  public boolean sharesMemoryWith(ThreadName other) {
    return process().equals(other.process());
  }

  /** Whether it is that thread, or was created from it. */
  public boolean isFrom(ThreadName ancestor) {
    return (path + ".").startsWith(ancestor.path + ".");
  }
}

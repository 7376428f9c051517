package dev.deadheat.model;

/** Names a thread by who created it: {@code main.2.1} is the first child of main's second child. */
public record ThreadName(String path) {
  public static final ThreadName MAIN = new ThreadName("main");

  public ThreadName child(int rank) {
    return new ThreadName(path + "." + rank);
  }
}

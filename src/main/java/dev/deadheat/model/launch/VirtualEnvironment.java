package dev.deadheat.model.launch;

/**
 * What a program could otherwise see differ between runs. Clocks are in nanoseconds.
 *
 * @param revision says which calls count as steps, since saved switches count those
 */
public record VirtualEnvironment(
    long realtimeOrigin, long monotonicOrigin, long entropy, int processors, int revision) {
  /** See {@code REVISION_OF_LIFETIMES} in probe/base/protocol.h. */
  public static final int LATEST_REVISION = 4;

  private static final int REVISION_OF_CHILDREN = 3;

  public VirtualEnvironment(
      long realtimeOrigin, long monotonicOrigin, long entropy, int processors) {
    this(realtimeOrigin, monotonicOrigin, entropy, processors, LATEST_REVISION);
  }

  public boolean followsChildren() {
    return revision >= REVISION_OF_CHILDREN;
  }
}

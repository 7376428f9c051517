package dev.deadheat.model.launch;

/**
 * What a program could otherwise see differ between runs. Clocks are in nanoseconds.
 *
 * @param revision of the way in which the probe counts steps, which saved switches depend on. A
 *     resumed campaign keeps its first, which only costs its schedules a check
 */
public record VirtualEnvironment(
    long realtimeOrigin, long monotonicOrigin, long entropy, int processors, int revision) {
  /**
   * Raise this with any change to what counts as a step, or to what a step costs the clock. The
   * probe knows only the latest way; {@code ScheduleMigration} deals with schedules of others.
   */
  public static final int LATEST_REVISION = 5;
}

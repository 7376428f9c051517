package dev.deadheat.model;

/** Which steps a run sends to its sink. */
public record Recording(Mode mode, long limit) {
  public static final Recording NOTHING = new Recording(Mode.NOTHING, 0);

  /** The order is that of the probe's {@code recording}. */
  public enum Mode {
    NOTHING,
    DISTINCT,
    EVERY_STEP
  }

  /** Leaves out repeats, and samples a site's memory once it has sent this many steps. */
  public static Recording distinct(long stepsASite) {
    return new Recording(Mode.DISTINCT, stepsASite);
  }

  public static Recording everyStepFrom(long firstStep) {
    return new Recording(Mode.EVERY_STEP, firstStep);
  }
}

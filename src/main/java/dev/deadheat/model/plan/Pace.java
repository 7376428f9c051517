package dev.deadheat.model.plan;

/**
 * How the program's clock moves beside its threads.
 *
 * @param skipAfterWork what busy threads may do before the clock jumps to a sleeper's deadline
 * @param extendsTimeouts whether a stall is left out of every timeout, so that it expires none
 */
public record Pace(long skipAfterWork, boolean extendsTimeouts) {
  /** Some hundredths of a second: more than most tests do beside a sleeper. */
  public static final Pace PATIENT = skippingAfter(20_000_000);

  public static final Pace NEVER_SKIPPING = skippingAfter(Long.MAX_VALUE);

  /** Skips every sleep, also while the program waits for the outside. */
  public static final Pace SLEEPLESS = skippingAfter(0);

  public static Pace skippingAfter(long work) {
    return new Pace(work, false);
  }

  public Pace extendingTimeouts() {
    return new Pace(skipAfterWork, true);
  }
}

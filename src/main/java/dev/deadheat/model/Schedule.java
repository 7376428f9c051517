package dev.deadheat.model;

import java.util.Map;

/**
 * A saved finding, with all that its replay needs.
 *
 * @param fingerprints of the content of each instrumented module, by path
 */
public record Schedule(
    String summary, Launch launch, World world, Map<String, String> fingerprints, Replay replay) {
  public Schedule launchedBy(Launch other) {
    return new Schedule(summary, other, world, fingerprints, replay);
  }
}

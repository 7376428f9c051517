package dev.deadheat.model.finding;

import dev.deadheat.model.launch.Launch;
import dev.deadheat.model.launch.VirtualEnvironment;
import dev.deadheat.model.plan.Replay;
import java.util.Map;

/**
 * A saved finding, with all that its replay needs.
 *
 * @param fingerprints of the content of each instrumented module, by path
 */
public record Schedule(
    String summary,
    Launch launch,
    VirtualEnvironment virtualEnvironment,
    Map<String, String> fingerprints,
    Replay replay) {
  public Schedule replayedBy(Replay other) {
    return new Schedule(summary, launch, virtualEnvironment, fingerprints, other);
  }

  public Schedule launchedBy(Launch other) {
    return new Schedule(summary, other, virtualEnvironment, fingerprints, replay);
  }
}

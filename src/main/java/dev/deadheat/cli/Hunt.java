package dev.deadheat.cli;

import dev.deadheat.campaign.Campaign;
import dev.deadheat.campaign.Checkpoints;
import dev.deadheat.campaign.Settings;
import dev.deadheat.model.BadInputException;
import dev.deadheat.model.Supervisor;
import dev.deadheat.model.finding.HuntResult;
import dev.deadheat.model.launch.Launch;
import dev.deadheat.model.launch.VirtualEnvironment;
import dev.deadheat.os.Proc;
import dev.deadheat.report.StatusScreen;
import dev.deadheat.store.CampaignFolder;
import dev.deadheat.store.OutFolder;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * What one search left.
 *
 * @param complaint what stopped the search or its saving; the result holds all the same
 * @param setAside where the campaign went that was in the folder before
 */
record Hunt(HuntResult result, Optional<BadInputException> complaint, Optional<Path> setAside) {
  /** Any value will do, as long as it is the same in every hunt: a day's uptime. */
  private static final long MONOTONIC_ORIGIN = Duration.ofDays(1).toNanos();

  private static VirtualEnvironment newEnvironment(long seed) {
    long now = TimeUnit.SECONDS.toNanos(Instant.now().getEpochSecond());
    // A pool that is sized by the processors must have more than one thread.
    int processors = Math.max(2, Runtime.getRuntime().availableProcessors());
    return new VirtualEnvironment(
        now, MONOTONIC_ORIGIN, seed, processors, VirtualEnvironment.LATEST_REVISION);
  }

  /**
   * Wires a campaign, lets the caller prepare it, and runs it. It saves its own results.
   *
   * @param given null for the environment of the campaign that is resumed, or else a new one
   * @param hasTerminal false if other campaigns go on beside it
   */
  static Hunt run(
      Launch launch,
      Settings settings,
      @Nullable VirtualEnvironment given,
      OutFolder folder,
      CampaignFolder state,
      DefaultSuppressions defaults,
      boolean hasTerminal,
      Consumer<Campaign> preparation) {
    VirtualEnvironment virtualEnvironment =
        given != null
            ? given
            : state.earlierEnvironment().orElseGet(() -> newEnvironment(settings.seed()));
    Supervisor supervisor = Interruption.supervisor(settings.deadline());
    try (Targets targets = Targets.open(launch, virtualEnvironment, supervisor);
        DefaultSuppressions.Watch _ = defaults.watch(launch, targets.first());
        StatusScreen status =
            new StatusScreen(hasTerminal && Proc.isTerminal(2), supervisor::phase);
        Campaign campaign =
            new Campaign(
                targets.first(),
                targets.twins(),
                settings,
                new Checkpoints(folder, state, targets.launch(), virtualEnvironment),
                supervisor,
                status)) {
      // A plain run has no client, no guest and no input of its own.
      if (launch.client() == null && launch.guest() == null && !launch.isFuzzed()) {
        campaign.includePlainRuns();
      }
      preparation.accept(campaign);
      return new Hunt(campaign.run(), campaign.complaint(), state.setAside());
    }
  }

  void throwComplaint() {
    if (complaint.isPresent()) {
      throw complaint.get();
    }
  }
}

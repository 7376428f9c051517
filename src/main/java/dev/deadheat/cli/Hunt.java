package dev.deadheat.cli;

import dev.deadheat.campaign.Campaign;
import dev.deadheat.campaign.Checkpoints;
import dev.deadheat.campaign.Settings;
import dev.deadheat.model.BadInputException;
import dev.deadheat.model.Supervisor;
import dev.deadheat.model.finding.HuntResult;
import dev.deadheat.model.launch.Launch;
import dev.deadheat.model.launch.VirtualEnvironment;
import dev.deadheat.report.StatusScreen;
import dev.deadheat.report.Text;
import dev.deadheat.store.CampaignFolder;
import dev.deadheat.store.OutFolder;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;

/**
 * What one search left.
 *
 * @param complaint what stopped the search or its saving; the result holds all the same
 * @param setAside where the campaign went that was in the folder before
 */
record Hunt(HuntResult result, Optional<BadInputException> complaint, Optional<Path> setAside) {
  /** Any value will do, as long as it is the same in every hunt: a day's uptime. */
  private static final long MONOTONIC_ORIGIN = Duration.ofDays(1).toNanos();

  static VirtualEnvironment newEnvironment(long seed) {
    long now = TimeUnit.SECONDS.toNanos(Instant.now().getEpochSecond());
    // A pool that is sized by the processors must have more than one thread.
    return new VirtualEnvironment(
        now, MONOTONIC_ORIGIN, seed, Math.max(2, Runtime.getRuntime().availableProcessors()));
  }

  /** Wires a campaign, lets the caller prepare it, and runs it. It saves its own results. */
  static Hunt run(
      Launch launch,
      Settings settings,
      VirtualEnvironment virtualEnvironment,
      OutFolder folder,
      CampaignFolder state,
      DefaultSuppressions defaults,
      Consumer<Campaign> preparation) {
    Supervisor supervisor = new Supervisor(Interruption::hasHappened, settings.deadline());
    try (Targets.Opened targets = Targets.open(launch, virtualEnvironment, supervisor);
        DefaultSuppressions.Watch _ = defaults.watch(launch, targets.first());
        StatusScreen status = new StatusScreen(Terminals.isTerminal(2), supervisor::phase);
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

  /** Tells what is left to tell once the result is shown. Throws the complaint. */
  void finish() {
    setAside.ifPresent(
        aside ->
            System.err.println(
                Text.plain(
                    "deadheat: the campaign that was in this folder is now in " + aside + ".")));
    throwComplaint();
  }

  void throwComplaint() {
    if (complaint.isPresent()) {
      throw complaint.get();
    }
  }
}

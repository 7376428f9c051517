package dev.deadheat.campaign;

import dev.deadheat.model.finding.Exploration;
import dev.deadheat.model.finding.HuntResult;
import dev.deadheat.model.finding.SearchState;
import dev.deadheat.model.launch.Launch;
import dev.deadheat.model.launch.VirtualEnvironment;
import dev.deadheat.model.run.LoadedModule;
import dev.deadheat.store.CampaignFolder;
import dev.deadheat.store.Merging;
import dev.deadheat.store.OutFolder;
import java.time.Duration;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Saves a campaign as it goes, and joins it with the parts before a resume. */
public final class Checkpoints {
  private static final long LONGEST_GAP = Duration.ofSeconds(30).toNanos();
  private static final long SHORTEST_GAP = Duration.ofSeconds(1).toNanos();

  /** Each save names all findings, so a flood of them is saved in this share of the time. */
  private static final int SHARE_DIVISOR = 20;

  private static final int FAILURES_SAVED_AT_ONCE = 8;

  private final OutFolder folder;
  private final CampaignFolder campaign;
  private final Supplier<Launch> launch;
  private final VirtualEnvironment virtualEnvironment;
  private final @Nullable HuntResult earlier;
  private long savedAt = System.nanoTime();
  private long cost;
  private int savedFailures;
  private int savedRaces = -1;

  /** {@code launch} is asked late, because only a run shows what a script starts. */
  public Checkpoints(
      OutFolder folder,
      CampaignFolder campaign,
      Supplier<Launch> launch,
      VirtualEnvironment virtualEnvironment) {
    this.folder = folder;
    this.campaign = campaign;
    this.launch = launch;
    this.virtualEnvironment = virtualEnvironment;
    earlier = campaign.isResumed() ? folder.adoptReport() : null;
  }

  CampaignFolder campaign() {
    return campaign;
  }

  Launch launch() {
    return launch.get();
  }

  long earlierRuns() {
    return earlier == null ? 0 : earlier.coverage().runs();
  }

  Duration earlierTime() {
    return earlier == null ? Duration.ZERO : earlier.coverage().elapsed();
  }

  Exploration earlierExploration() {
    return earlier == null ? Exploration.NONE : earlier.exploration();
  }

  boolean isOverdue() {
    return System.nanoTime() - savedAt > LONGEST_GAP;
  }

  boolean isDue(int failures, int races) {
    long gap = System.nanoTime() - savedAt;
    boolean hasNews = failures > savedFailures || races > savedRaces;
    return (failures > savedFailures && failures <= FAILURES_SAVED_AT_ONCE)
        || (hasNews && gap > Math.max(SHORTEST_GAP, SHARE_DIVISOR * cost))
        || isOverdue();
  }

  /** Gives the result of all parts. */
  HuntResult joined(HuntResult now) {
    if (earlier == null) {
      return now;
    }
    HuntResult merged = Merging.ofResumed(earlier, now);
    return new HuntResult(
        now.stop(),
        merged.findings(),
        merged.timingAssumptions(),
        merged.funnel(),
        merged.coverage().withCandidatesLeft(now.coverage().candidatesLeft()),
        merged.exploration().withGrowth(now.exploration().growth()),
        merged.notes(),
        List.of(),
        now.untested() == null ? null : merged.untested());
  }

  void save(
      Supplier<HuntResult> result,
      SearchState state,
      int failures,
      int races,
      List<LoadedModule> modules) {
    long start = System.nanoTime();
    HuntResult whole = result.get();
    campaign.takeOver();
    folder.save(whole, launch.get(), virtualEnvironment, modules);
    campaign.save(state, virtualEnvironment, modules, whole.coverage().elapsed());
    savedFailures = failures;
    savedRaces = races;
    savedAt = System.nanoTime();
    cost = savedAt - start;
  }
}

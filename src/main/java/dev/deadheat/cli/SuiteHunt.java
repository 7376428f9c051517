package dev.deadheat.cli;

import static java.util.Objects.requireNonNull;

import dev.deadheat.campaign.Campaign;
import dev.deadheat.campaign.Membership;
import dev.deadheat.campaign.Settings;
import dev.deadheat.model.BadInputException;
import dev.deadheat.model.launch.Launch;
import dev.deadheat.store.CampaignFolder;
import dev.deadheat.store.OutFolder;
import dev.deadheat.store.SavedReport;
import dev.deadheat.suite.Suite;
import dev.deadheat.suite.SuiteResult;
import dev.deadheat.suite.TestList;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;

/** Wires the hunt of a suite. Each test is a campaign of its own, inside the suite's folder. */
final class SuiteHunt implements Suite.Hunter {
  private final Path out;
  private final boolean resumes;
  private final DefaultSuppressions defaults;
  private final Consumer<Campaign> preparation;
  private final Map<Path, Long> runsSoFar = new ConcurrentHashMap<>();

  /** {@code preparation} is given each campaign before it runs. */
  SuiteHunt(
      Path out, boolean resumes, DefaultSuppressions defaults, Consumer<Campaign> preparation) {
    this.out = out;
    this.resumes = resumes;
    this.defaults = defaults;
    this.preparation = preparation;
  }

  /** Saves the merged result, with {@code command} as what was hunted. */
  Hunt run(TestList tests, List<String> command, Settings settings, OutFolder folder) {
    if (resumes && !CampaignFolder.holdsSuite(out)) {
      throw new BadInputException(
          out
              + " holds no hunt of a suite to resume. Name its folder with --out, or leave out"
              + " --resume.");
    }
    try (CampaignFolder lock =
        CampaignFolder.open(out, tests.members().getFirst().launch(), false)) {
      if (resumes && Files.exists(folder.report())) {
        folder.adoptReport();
      }
      Consumer<SuiteResult> save =
          suite -> {
            lock.takeOver();
            folder.save(
                suite.result(),
                command,
                settings.seed(),
                finding -> requireNonNull(suite.schedules().get(finding.id())));
          };
      SuiteResult suite =
          new Suite(tests, settings, this, Interruption.supervisor(settings.deadline()), save)
              .run();
      save.accept(suite);
      return new Hunt(suite.result(), Optional.empty(), lock.setAside());
    }
  }

  @Override
  public Optional<SavedReport> earlier(Launch test) {
    Path place = CampaignFolder.ofTest(out, String.valueOf(test.test().name()));
    if (!resumes || !CampaignFolder.holdsCampaign(place)) {
      return Optional.empty();
    }
    try (CampaignFolder _ = CampaignFolder.open(place, test, true)) {
      SavedReport report = SavedReport.read(place);
      runsSoFar.put(place, report.result().coverage().runs());
      return Optional.of(report);
    }
  }

  @Override
  public Suite.ResumedPart hunt(Launch test, Settings settings, Membership membership) {
    String name = String.valueOf(test.test().name());
    Path place = CampaignFolder.ofTest(out, name);
    if (!Files.isDirectory(test.directory())) {
      throw new BadInputException(
          "its working folder " + test.directory() + " does not exist. Create it.");
    }
    Long ownRuns = runsSoFar.get(place);
    OutFolder folder = OutFolder.open(place);
    try (CampaignFolder state = CampaignFolder.open(place, test, ownRuns != null)) {
      Hunt.run(
              test,
              settings,
              null,
              folder,
              state,
              defaults,
              membership.machine() == null,
              preparation.andThen(campaign -> campaign.joinSuite(membership)))
          .throwComplaint();
    }
    SavedReport report = SavedReport.read(place);
    long runs = report.result().coverage().runs();
    runsSoFar.put(place, runs);
    if (ownRuns != null) {
      Main.warn(
          "%s: runs %d, findings %d".formatted(name, runs, report.result().findings().size()));
    }
    return new Suite.ResumedPart(report, runs - (ownRuns == null ? 0 : ownRuns));
  }
}

package dev.deadheat.cli;

import dev.deadheat.model.Supervisor;
import dev.deadheat.model.launch.Launch;
import dev.deadheat.store.CampaignFolder;
import java.nio.file.Path;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(name = "hunt", description = "Finds every race and failure within the budget.")
final class HuntCommand extends SearchCommand {
  @Option(
      names = "--checker",
      paramLabel = "BUILD",
      description = "Also play new orders on this ThreadSanitizer or AddressSanitizer build.")
  @Nullable Path checker;

  HuntCommand() {
    super(false);
  }

  @Override
  boolean splitsIntoCases(Launch launch) {
    return checker == null
        && !launch.isFuzzed()
        && launch.client() == null
        && launch.guest() == null
        && (!resumes || CampaignFolder.holdsSuite(out));
  }

  @Override
  Optional<CheckerRun> checker(Launch launch, Supervisor supervisor) {
    return Optional.ofNullable(checker).map(build -> new CheckerRun(build, launch, supervisor));
  }
}

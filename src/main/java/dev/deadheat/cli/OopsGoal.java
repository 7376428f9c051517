package dev.deadheat.cli;

import dev.deadheat.analysis.races.Candidate;
import dev.deadheat.binary.debuginfo.Symbolizer;
import dev.deadheat.diagnosis.Goal;
import dev.deadheat.model.finding.Activity;
import dev.deadheat.model.finding.Finding;
import dev.deadheat.model.finding.Frame;
import dev.deadheat.model.plan.Site;
import dev.deadheat.model.run.Step;
import dev.deadheat.runner.kernel.OopsLog;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** A search that starts from a kernel's report, and ends once it has brought that about. */
final class OopsGoal implements Goal {
  /** The callers further out are mostly those of every call of that kind. */
  private static final int FRAMES_THAT_COUNT = 6;

  private final OopsLog log;
  private final Map<Site, Boolean> areInLog = new HashMap<>();

  OopsGoal(OopsLog log) {
    this.log = log;
  }

  @Override
  public boolean favours(Candidate candidate, Symbolizer symbolizer) {
    return Stream.of(candidate.first(), candidate.second())
        .map(Step::context)
        .flatMap(context -> context.sites().stream().limit(FRAMES_THAT_COUNT))
        .anyMatch(
            site ->
                areInLog.computeIfAbsent(
                    site, _ -> namesOf(symbolizer.frames(site)).anyMatch(this::isInLog)));
  }

  private boolean isInLog(String function) {
    return log.stacks().stream().anyMatch(stack -> stack.contains(function));
  }

  @Override
  public boolean isReached(List<Finding> found, boolean isQuiet) {
    return matchAmong(found).filter(finding -> finding.harm() != null || isQuiet).isPresent();
  }

  /** What became of the log's report, as a paragraph to follow Deadheat's. */
  String verdict(List<Finding> found) {
    String fate =
        matchAmong(found)
            .map(finding -> "is finding " + finding.id())
            .orElse(
                "was not brought about. It may be mended, or need another workload or a longer"
                    + " --time");
    return "The log's report, in %s, %s.\n".formatted(log.stacks().getFirst().getFirst(), fate);
  }

  private Optional<Finding> matchAmong(List<Finding> found) {
    return found.stream()
        .filter(log.isRace() ? this::hasLoggedRace : this::hasLoggedFailure)
        .findFirst();
  }

  /** The heap guard may stop the run a little before the place at which a stock kernel crashes. */
  private boolean hasLoggedFailure(Finding finding) {
    Stream<Activity> raced = finding.harm() == null ? Stream.empty() : accessesOf(finding);
    return Stream.concat(finding.threads().stream(), raced)
        .anyMatch(step -> meets(step, log.stacks().getFirst()));
  }

  private boolean hasLoggedRace(Finding finding) {
    return log.stacks().stream()
        .allMatch(
            stack ->
                accessesOf(finding)
                    .anyMatch(
                        access -> meets(access, stack.subList(0, Math.min(2, stack.size())))));
  }

  private static Stream<Activity> accessesOf(Finding finding) {
    return finding.races().stream()
        .flatMap(race -> Stream.of(race.first(), race.second()))
        .map(side -> side.activity());
  }

  /** Two builds inline differently, so any of the innermost few functions will do. */
  private static boolean meets(Activity activity, List<String> logged) {
    return namesOf(activity.stack())
        .filter(name -> !OopsLog.isGeneral(name))
        .limit(2)
        .anyMatch(logged::contains);
  }

  /** Without the suffix of a clone, such as {@code .isra.0}. */
  private static Stream<String> namesOf(List<Frame> frames) {
    return frames.stream().map(frame -> frame.function().replaceFirst("\\..*", ""));
  }
}

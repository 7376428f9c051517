package dev.deadheat.analysis.races;

import dev.deadheat.analysis.locks.LockCycle;
import dev.deadheat.model.plan.Site;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/**
 * What one run showed for the first time.
 *
 * @param leftThreadsRunning whether it began to exit with threads that it had not joined
 */
public record Discoveries(
    List<Candidate> candidates,
    List<LockCycle> cycles,
    List<SingleStepCandidate> singleSteps,
    boolean leftThreadsRunning) {
  public static final Discoveries NONE = new Discoveries(List.of(), List.of(), List.of(), false);

  public boolean hasNews() {
    return !cycles.isEmpty() || candidates.stream().anyMatch(found -> found.variant() == 0);
  }

  /** Only the candidates that have one of these sites on a stack; with no sites, all. */
  public Discoveries near(Set<Site> sites) {
    List<Candidate> kept =
        candidates.stream()
            .filter(
                found ->
                    sites.isEmpty()
                        || Stream.of(found.first(), found.second())
                            .flatMap(step -> step.context().sites().stream())
                            .anyMatch(sites::contains))
            .toList();
    return new Discoveries(kept, cycles, singleSteps, leftThreadsRunning);
  }
}

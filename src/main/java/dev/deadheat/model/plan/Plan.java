package dev.deadheat.model.plan;

import java.util.List;
import java.util.stream.Stream;

/**
 * Decides one run.
 *
 * @param switches those of an earlier run to play back; policy and chains take over after them
 */
public record Plan(Policy policy, List<Chain> chains, List<Switch> switches) {
  public static Plan of(Policy policy) {
    return new Plan(policy, List.of(), List.of());
  }

  public static Plan playing(List<Switch> switches) {
    return new Plan(Policy.nonPreemptive(0), List.of(), switches);
  }

  public Plan withChains(List<Chain> others) {
    return new Plan(policy, others, switches);
  }

  /** This plan, once those switches have been played. */
  public Plan after(List<Switch> start) {
    return new Plan(policy, chains, start);
  }

  /** This plan as the prefix of further chains. */
  public Plan then(List<Chain> more) {
    return withChains(Stream.concat(chains.stream(), more.stream()).toList());
  }
}

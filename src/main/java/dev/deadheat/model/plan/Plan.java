package dev.deadheat.model.plan;

import java.util.List;
import java.util.stream.Stream;

/**
 * Decides one run.
 *
 * @param switches those of an earlier run to play back; policy and chains take over after them
 */
public record Plan(Policy policy, List<Chain> chains, List<Switch> switches, MemoryRules rules) {
  public Plan(Policy policy, List<Chain> chains, List<Switch> switches) {
    this(policy, chains, switches, MemoryRules.NONE);
  }

  public static Plan of(Policy policy) {
    return new Plan(policy, List.of(), List.of());
  }

  public static Plan playing(List<Switch> switches) {
    return new Plan(Policy.nonPreemptive(0), List.of(), switches);
  }

  public Plan withChains(List<Chain> others) {
    return new Plan(policy, others, switches, rules);
  }

  /** This plan, once those switches have been played. */
  public Plan after(List<Switch> start) {
    return new Plan(policy, chains, start, rules);
  }

  /** This plan as the prefix of further chains. */
  public Plan then(List<Chain> more) {
    return withChains(Stream.concat(chains.stream(), more.stream()).toList());
  }

  public Plan under(MemoryRules others) {
    return new Plan(policy, chains, switches, others);
  }

  public Plan followingOrders() {
    return rules.kind() == MemoryRules.Kind.NONE ? under(MemoryRules.C11) : this;
  }

  /** Whether it plays an order step by step, so that its run is no origin for other plans. */
  public boolean fixesOrder() {
    return !switches.isEmpty() || policy.kind() == Policy.Kind.SYSTEMATIC;
  }

  public boolean landsSignal() {
    return Chain.choicesOf(chains).anyMatch(choice -> choice.kind() == Choice.Kind.SIGNAL);
  }

  /** A choice of weak memory needs that, whatever the rules say. */
  public boolean followsOrders() {
    return rules.kind() != MemoryRules.Kind.NONE
        || Chain.choicesOf(chains).anyMatch(Choice::isOfWeakMemory)
        || switches.stream().anyMatch(Switch::isWeakChoice);
  }
}

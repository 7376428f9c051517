package dev.deadheat.search;

import dev.deadheat.model.plan.Plan;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Optional;

/**
 * Shares runs among strategies: by fixed shares at first, and then by what each has lately found.
 */
final class Mix implements Strategy {
  /** How much of a strategy's credit for news is left after each of its runs. */
  private static final double MEMORY = 0.95;

  private static final double MOST_CREDIT = 4;

  private static final class Member {
    final Strategy strategy;
    final double mostCredit;
    double credit;
    double owed;

    Member(Strategy strategy, double credit, double mostCredit) {
      this.mostCredit = mostCredit;
      this.strategy = strategy;
      this.credit = credit;
    }

    /** Never less than 1, so that no strategy starves. */
    double share() {
      return 1 + Math.min(credit, mostCredit);
    }
  }

  private final List<Member> members = new ArrayList<>();
  private final List<Member> waiting = new ArrayList<>();
  private final IdentityHashMap<Plan, Member> proposers = new IdentityHashMap<>();

  /** The head start is in news, as if the strategy had just found that much. */
  Mix add(Strategy strategy, double headStart) {
    members.add(new Member(strategy, headStart, MOST_CREDIT));
    return this;
  }

  /**
   * It has no share until its first plan, and so changes nothing for the others before that. By
   * then they have found what comes easily to them, so its credit has no cap.
   */
  Mix addLate(Strategy strategy, double headStart) {
    waiting.add(new Member(strategy, headStart, Double.POSITIVE_INFINITY));
    return this;
  }

  @Override
  public Optional<Plan> propose() {
    for (Member member : List.copyOf(waiting)) {
      Optional<Plan> plan = member.strategy.propose();
      if (plan.isPresent()) {
        waiting.remove(member);
        members.add(member);
        proposers.put(plan.get(), member);
        return plan;
      }
    }
    double total = members.stream().mapToDouble(Member::share).sum();
    members.forEach(member -> member.owed += member.share() / total);
    for (Member member :
        members.stream().sorted(Comparator.comparingDouble(each -> -each.owed)).toList()) {
      Optional<Plan> plan = member.strategy.propose();
      member.owed = plan.isPresent() ? Math.max(member.owed - 1, -1) : 0;
      if (plan.isPresent()) {
        proposers.put(plan.get(), member);
        return plan;
      }
    }
    return Optional.empty();
  }

  @Override
  public void learn(Observation observation) {
    Member proposer = proposers.remove(observation.plan());
    if (proposer != null) {
      proposer.credit =
          proposer.credit * MEMORY + (observation.hasNews() || observation.hasNewState() ? 1 : 0);
    }
    members.forEach(member -> member.strategy.learn(observation));
    waiting.forEach(member -> member.strategy.learn(observation));
  }
}

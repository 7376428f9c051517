package dev.deadheat.diagnosis.orders;

import dev.deadheat.diagnosis.DiagnosisContext;
import dev.deadheat.diagnosis.FailingRun;
import dev.deadheat.model.finding.Effect;
import dev.deadheat.model.plan.Context;
import dev.deadheat.model.plan.Plan;
import dev.deadheat.model.plan.Replay;
import java.util.ArrayList;
import java.util.List;

/** Finds the fixes of the findings of one hunt that need weak memory. */
public final class FixFinder {
  public sealed interface Result {}

  public record Fixed(OrderFix fix) implements Result {}

  /** This run shows the finding even with the strongest orders. */
  public record Unfixable(FailingRun run) implements Result {}

  private final DiagnosisContext context;
  private final ProgramFacts facts;
  private final SourceOrders orders;
  private final List<OrderFix> found = new ArrayList<>();

  public FixFinder(DiagnosisContext context, ProgramFacts facts) {
    this.facts = facts;
    this.context = context;
    orders = new SourceOrders(facts.frames());
  }

  /**
   * A finding that needs weak memory.
   *
   * @param steps the two sides of its race, or its stale reads and the stores that they miss
   * @param seeds plans that may show it by another way than its replay
   */
  public record Problem(Replay replay, List<Context> steps, List<Plan> seeds) {}

  public Result find(Problem problem) {
    FixSearch search = new FixSearch(context, facts, orders, problem);
    if (!search.replays()) {
      return new Fixed(OrderFix.UNKNOWN);
    }
    // One weak order leaves many accesses unordered, and those need no search each.
    if (problem.replay().symptom().effect() == Effect.NONE_SEEN) {
      for (OrderFix fix : found) {
        if (search.isMendedBy(fix.needs())) {
          return new Fixed(fix);
        }
      }
    }
    Result result = search.find();
    if (result instanceof Fixed(OrderFix fix) && !fix.changes().isEmpty()) {
      found.add(fix);
    }
    return result;
  }
}

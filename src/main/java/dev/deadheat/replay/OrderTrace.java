package dev.deadheat.replay;

import dev.deadheat.model.plan.Chain;
import dev.deadheat.model.plan.Point;
import dev.deadheat.model.plan.Site;
import dev.deadheat.model.plan.ThreadName;
import dev.deadheat.model.run.OrderResult;
import dev.deadheat.model.run.Step;
import dev.deadheat.model.run.StepKind;
import dev.deadheat.model.run.ThreadStack;
import dev.deadheat.model.run.TraceSink;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Follows the steps of a run, to see whether its order was kept and, if not, what blocked it. */
final class OrderTrace implements TraceSink {
  /** {@code obstacle} says what the awaited thread was blocked in, or is empty. */
  record Broken(OrderResult.Breach breach, String obstacle) {}

  private final Map<Chain, Chain> savedChains;
  private final Map<Site, List<Map.Entry<Chain, Chain>>> chainsBySite = new HashMap<>();
  private final Set<Point> reached = new HashSet<>();
  private final Map<Long, Step> locks = new HashMap<>();
  private final Map<ThreadName, Step> waits = new HashMap<>();
  private @Nullable Chain broken;
  private Map<Long, Step> locksAtBreach = Map.of();

  /** What the awaited thread was waiting in at the breach, or did next. */
  private @Nullable Step obstacle;

  /** Takes the chains that are run, each with the schedule's that it stands for. */
  OrderTrace(Map<Chain, Chain> savedChains) {
    this.savedChains = savedChains;
    for (Map.Entry<Chain, Chain> entry : savedChains.entrySet()) {
      Stream.of(entry.getKey().first().site(), entry.getKey().last().site())
          .distinct()
          .forEach(site -> chainsBySite.computeIfAbsent(site, _ -> new ArrayList<>()).add(entry));
    }
  }

  @Override
  public void step(Step step) {
    ThreadName thread = step.thread().name();
    if (broken != null && obstacle == null && thread.equals(broken.first().thread())) {
      obstacle = step;
    }
    for (Map.Entry<Chain, Chain> entry : chainsBySite.getOrDefault(step.site(), List.of())) {
      Chain chain = entry.getKey();
      Chain saved = entry.getValue();
      if (chain.first().admits(step)) {
        reached.add(saved.first());
      } else if (chain.last().admits(step)) {
        reached.add(saved.last());
        if (broken == null && !reached.contains(saved.first())) {
          broken = saved;
          locksAtBreach = Map.copyOf(locks);
          obstacle = waits.get(saved.first().thread());
        }
      }
    }
    if (step.kind().isAcquisition()) {
      locks.put(step.address(), step);
    } else if (step.kind() == StepKind.UNLOCK) {
      locks.remove(step.address());
    }
    // A wait on a condition is recorded when it begins, and its unlocking after that.
    if (step.role().waits()) {
      waits.put(thread, step);
    } else if (step.kind() != StepKind.UNLOCK) {
      waits.remove(thread);
    }
  }

  /** The schedule's points that were passed. */
  Set<Point> reached() {
    return reached;
  }

  /** The first chain whose later point came first. */
  Optional<Broken> broken(ReplayWording wording) {
    if (broken == null) {
      return Optional.empty();
    }
    Step step = obstacle;
    OrderResult.Cause cause = OrderResult.Cause.ABSENT;
    String text = "";
    if (step != null && step.kind().isAccess()) {
      boolean isHeld = savedChains.keySet().stream().anyMatch(chain -> chain.last().admits(step));
      cause = isHeld ? OrderResult.Cause.HELD : OrderResult.Cause.BUSY;
    } else if (step != null) {
      cause = OrderResult.Cause.BLOCKED;
      text = obstacle(step, wording);
    }
    ThreadStack stack =
        step == null
            ? null
            : new ThreadStack(step.thread().number(), step.thread().name(), step.context().sites());
    return Optional.of(
        new Broken(new OrderResult.Breach(broken.last(), broken.first(), cause, stack), text));
  }

  private String obstacle(Step step, ReplayWording wording) {
    Step taken = step.kind().isAcquisition() ? locksAtBreach.get(step.address()) : null;
    if (taken != null) {
      return ", on the lock that %s took in %s"
          .formatted(
              ReplayWording.thread(taken.thread().name()), wording.place(taken.context().sites()));
    }
    return switch (step.kind()) {
      case JOIN -> ", joining a thread";
      case SYNC -> ", on a condition, a semaphore or a barrier";
      case IO -> ", on a descriptor";
      default -> "";
    };
  }
}

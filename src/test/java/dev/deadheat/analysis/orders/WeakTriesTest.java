package dev.deadheat.analysis.orders;

import static org.assertj.core.api.Assertions.assertThat;

import dev.deadheat.model.plan.Chain;
import dev.deadheat.model.plan.Choice;
import dev.deadheat.model.plan.Context;
import dev.deadheat.model.plan.Plan;
import dev.deadheat.model.plan.Policy;
import dev.deadheat.model.plan.Site;
import dev.deadheat.model.run.Memory;
import dev.deadheat.model.run.OrderLog;
import dev.deadheat.model.run.RunThread;
import dev.deadheat.model.run.Step;
import dev.deadheat.model.run.StepKind;
import java.util.List;
import java.util.Optional;
import java.util.SplittableRandom;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import net.jqwik.api.constraints.Size;
import org.junit.jupiter.api.Test;

class WeakTriesTest {
  private static final Plan BASE = Plan.of(Policy.nonPreemptive(0));
  private static final Memory OF_RUNTIME = new Memory.Global(new Site("/runtime", 0));

  private static WeakTries tries() {
    return new WeakTries(OF_RUNTIME::equals, new SplittableRandom(1));
  }

  private static OrderLog.Offer offer(int site, int nth, Memory memory) {
    Context context = new Context(new Site("/app", site), null, site + 1, site + 1);
    Step read = new Step(RunThread.MAIN, StepKind.ATOMIC_READ, context, nth, 64, 4, 0);
    return new OrderLog.Offer(read, new Choice(Choice.Kind.STALE_VALUE, 1), Site.UNKNOWN, memory);
  }

  private static OrderLog log(long readsFrom, List<OrderLog.Offer> offers) {
    return new OrderLog(true, readsFrom, offers, List.of(), List.of());
  }

  private static List<Plan> drain(WeakTries tries) {
    return Stream.generate(tries::next).takeWhile(Optional::isPresent).map(Optional::get).toList();
  }

  @Property(seed = "1", tries = 100)
  void everySiteIsTriedOnceBeforeAnyIsTriedAgain(
      @ForAll @Size(max = 60) List<@IntRange(max = 9) Integer> sites) {
    WeakTries tries = tries();
    tries.learn(
        BASE,
        log(
            1,
            IntStream.range(0, sites.size())
                .mapToObj(i -> offer(sites.get(i), i + 1, new Memory.Other()))
                .toList()));

    List<Site> tried = drain(tries).stream().flatMap(plan -> Chain.sitesOf(plan.chains())).toList();

    assertThat(tried).hasSameSizeAs(sites);
    assertThat(tried.subList(0, (int) sites.stream().distinct().count())).doesNotHaveDuplicates();
    assertThat(tries.promisingLeft()).isZero();
  }

  @Test
  void aRunThatReadsAsAnEarlierOneAddsNoTry() {
    WeakTries tries = tries();
    List<OrderLog.Offer> offers = List.of(offer(1, 1, new Memory.Other()));

    Stream.of(1, 1, 2).forEach(readsFrom -> tries.learn(BASE, log(readsFrom, offers)));

    assertThat(drain(tries)).hasSize(2);
  }

  @Test
  void aFurtherChoiceKeepsTheEarlierOnesAndSparesTheRuntime() {
    WeakTries tries = tries();
    tries.learn(BASE, log(1, List.of(offer(1, 1, new Memory.Other()))));
    Plan first = tries.next().orElseThrow();

    tries.learn(first, log(2, List.of(offer(2, 1, new Memory.Other()), offer(3, 1, OF_RUNTIME))));

    assertThat(drain(tries).stream().flatMap(plan -> Chain.sitesOf(plan.chains())))
        .containsExactly(new Site("/app", 1), new Site("/app", 2));
  }
}

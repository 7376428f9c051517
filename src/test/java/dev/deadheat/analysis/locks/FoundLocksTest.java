package dev.deadheat.analysis.locks;

import static dev.deadheat.model.run.StepKind.ATOMIC_WRITE;
import static dev.deadheat.model.run.StepKind.CREATE;
import static dev.deadheat.model.run.StepKind.JOIN;
import static dev.deadheat.model.run.StepKind.READ;
import static dev.deadheat.model.run.StepKind.WRITE;
import static org.assertj.core.api.Assertions.assertThat;

import dev.deadheat.analysis.races.Candidate;
import dev.deadheat.analysis.races.Catalog;
import dev.deadheat.analysis.races.TraceAnalysis;
import dev.deadheat.binary.locks.LockKind;
import dev.deadheat.binary.locks.LockProtocol;
import dev.deadheat.model.plan.Context;
import dev.deadheat.model.plan.Plan;
import dev.deadheat.model.plan.Policy;
import dev.deadheat.model.plan.Site;
import dev.deadheat.model.plan.ThreadName;
import dev.deadheat.model.run.RunThread;
import dev.deadheat.model.run.Step;
import dev.deadheat.model.run.StepKind;
import dev.deadheat.runner.protocol.Contexts;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** Made-up runs that confirm or refute what the lock finder says of a site. */
class FoundLocksTest {
  private static final long TAKE = 1;
  private static final long COUNT_IN = 2;
  private static final long DRAW = 3;
  private static final long JOIN_MCS = 4;
  private static final long JOIN_CLH = 5;
  private static final long GIVE = 6;
  private static final long USE = 7;
  private static final long OTHER = 8;

  private static final long WORD = 0x9000;
  private static final long DATA = 0x1000;
  private static final long NODES = 0x5000;
  private static final long FLAG_OFFSET = 8;

  private static final Map<Long, LockProtocol> PROTOCOLS =
      Map.of(
          TAKE, LockProtocol.onItsWord(LockKind.TEST_AND_SET),
          COUNT_IN, LockProtocol.onItsWord(LockKind.COUNTING),
          DRAW, new LockProtocol(LockKind.TICKET, LockProtocol.Base.WORD, FLAG_OFFSET),
          JOIN_MCS, new LockProtocol(LockKind.QUEUE, LockProtocol.Base.OWN_NODE, FLAG_OFFSET),
          JOIN_CLH, new LockProtocol(LockKind.QUEUE, LockProtocol.Base.NODE_AHEAD, FLAG_OFFSET));

  private final Contexts contexts = new Contexts();
  private final List<String> searched = new ArrayList<>();
  private final Catalog catalog = new Catalog(_ -> false, new FoundLocks(this::search));
  private TraceAnalysis analysis = catalog.analyse(Plan.of(Policy.nonPreemptive(0)));

  private Map<Long, LockProtocol> search(String module) {
    searched.add(module);
    return PROTOCOLS;
  }

  private void add(int thread, StepKind kind, long site, long address, long value) {
    RunThread who =
        new RunThread(thread, ThreadName.MAIN.child(thread), Site.UNKNOWN, Context.NONE);
    Context context = contexts.of(new Site("/app", site), Context.NONE);
    analysis.step(new Step(who, kind, context, 1, address, 4, value));
  }

  private void atomic(int thread, long site, long value) {
    add(thread, ATOMIC_WRITE, site, WORD, value);
  }

  private void use(int thread) {
    add(thread, WRITE, USE, DATA, 1);
  }

  private void section(int thread) {
    atomic(thread, TAKE, 1);
    use(thread);
    atomic(thread, GIVE, 0);
  }

  private List<Candidate> endRun() {
    List<Candidate> candidates = analysis.finish().candidates();
    analysis = catalog.analyse(Plan.of(Policy.nonPreemptive(0)));
    return candidates;
  }

  private void assertProtectedBy(long site) {
    assertThat(endRun())
        .noneMatch(found -> found.kind() == Candidate.Kind.RACE)
        .anyMatch(
            found ->
                found.kind() == Candidate.Kind.SECTIONS
                    && found.first().site().offset() == site
                    && found.second().site().offset() == site);
    assertThat(catalog.funnel(0).rootPairs()).isZero();
    assertThat(catalog.funnel(0).foundLocks()).isEqualTo(1);
  }

  private void assertDataRaces(int foundLocks) {
    assertThat(endRun())
        .anyMatch(found -> found.kind() == Candidate.Kind.RACE && found.first().address() == DATA);
    assertThat(catalog.funnel(0).foundLocks()).isEqualTo(foundLocks);
  }

  @Test
  void aLockProtectsFromTheFirstRunOn() {
    section(1);
    section(2);
    assertProtectedBy(TAKE);
    assertThat(catalog.funnel(0).afterLockset()).isEqualTo(catalog.funnel(0).accessPairs() - 1);
  }

  @Test
  void anExchangeThatFindsTheLockTakenIsNoSecondHolder() {
    atomic(1, TAKE, 1);
    atomic(2, TAKE, 1);
    atomic(2, TAKE, 2);
    use(1);
    atomic(1, GIVE, 0);
    section(2);
    assertProtectedBy(TAKE);
  }

  @Test
  void aWaiterIsNotProtected() {
    section(2);
    atomic(1, TAKE, 1);
    use(1);
    atomic(2, TAKE, 1);
    use(2);
    atomic(1, GIVE, 0);
    assertDataRaces(1);
  }

  @Test
  void theUnlockEndsTheProtection() {
    section(1);
    section(2);
    use(2);
    assertDataRaces(1);
  }

  @Test
  void twoHoldersAtOnceRefuteASiteForGood() {
    section(1);
    section(2);
    assertProtectedBy(TAKE);
    atomic(1, TAKE, 1);
    atomic(2, TAKE, 2);
    atomic(1, GIVE, 1);
    atomic(2, GIVE, 0);
    endRun();
    section(1);
    section(2);
    assertDataRaces(0);
  }

  @Test
  void aSiteProtectsNothingInTheRunThatRefutesIt() {
    add(0, CREATE, OTHER, 0x77, 3);
    section(1);
    section(2);
    atomic(3, TAKE, 1);
    add(0, JOIN, OTHER, 0x77, 0);
    assertDataRaces(0);
  }

  @Test
  void aRunningMaximumIsNoLock() {
    for (int value = 1; value <= 4; value++) {
      atomic(1 + value % 2, TAKE, 10L * value);
      use(1 + value % 2);
    }
    assertDataRaces(0);
  }

  @Test
  void countingHoldersDoNotExcludeEachOther() {
    for (int thread = 1; thread <= 2; thread++) {
      atomic(thread, COUNT_IN, 1);
      use(thread);
      atomic(thread, GIVE, 0);
    }
    assertDataRaces(1);
  }

  @Test
  void aWriterExcludesReaders() {
    atomic(1, COUNT_IN, 1);
    atomic(2, COUNT_IN, 2);
    for (int thread = 1; thread <= 2; thread++) {
      add(thread, READ, OTHER, DATA, 0);
      atomic(thread, GIVE, 2 - thread);
    }
    section(3);
    assertThat(endRun()).noneMatch(found -> found.kind() == Candidate.Kind.RACE);
    assertThat(catalog.funnel(0).foundLocks()).isEqualTo(2);
  }

  @Test
  void aTicketIsHeldUntilTheNextIsServed() {
    atomic(1, DRAW, 1);
    atomic(2, DRAW, 2);
    for (int thread = 1; thread <= 2; thread++) {
      use(thread);
      add(thread, ATOMIC_WRITE, GIVE, WORD + FLAG_OFFSET, thread);
    }
    assertProtectedBy(DRAW);
  }

  @Test
  void ticketsServedOutOfTurnAreNoLock() {
    for (int thread = 1; thread <= 2; thread++) {
      atomic(thread, DRAW, thread);
      use(thread);
      add(thread, ATOMIC_WRITE, GIVE, WORD + FLAG_OFFSET, thread);
    }
    atomic(1, DRAW, 3);
    atomic(2, DRAW, 4);
    add(2, ATOMIC_WRITE, GIVE, WORD + FLAG_OFFSET, 3);
    assertDataRaces(0);
  }

  @Test
  void anMcsLockIsHandedOverInTheSuccessorsNode() {
    atomic(1, JOIN_MCS, NODES);
    atomic(2, JOIN_MCS, NODES + 64);
    add(2, ATOMIC_WRITE, OTHER, NODES, NODES + 64);
    use(1);
    add(1, ATOMIC_WRITE, GIVE, NODES + 64 + FLAG_OFFSET, 0);
    use(2);
    atomic(2, GIVE, 0);
    assertProtectedBy(JOIN_MCS);
  }

  @Test
  void aClhLockIsHandedOverInTheHoldersNode() {
    atomic(1, JOIN_CLH, NODES + 64);
    atomic(2, JOIN_CLH, NODES + 128);
    for (int thread = 1; thread <= 2; thread++) {
      use(thread);
      add(thread, ATOMIC_WRITE, GIVE, NODES + 64L * thread + FLAG_OFFSET, 0);
    }
    assertProtectedBy(JOIN_CLH);
  }

  @Test
  void noHoldLastsBeyondWhatTheProbeRecordsWhole() {
    section(1);
    section(2);
    atomic(2, TAKE, 1);
    for (int i = 0; i < DeferredSteps.ATOMIC_WRITES_KEPT; i++) {
      add(2, ATOMIC_WRITE, OTHER, NODES, 0);
    }
    use(2);
    assertDataRaces(1);
  }

  @Test
  void theFinderRunsOnceAndOnlyWhereALockWouldMatter() {
    for (int thread = 1; thread <= 2; thread++) {
      atomic(thread, OTHER, 3);
      add(thread, READ, USE, DATA, 0);
      atomic(thread, GIVE, 2);
      use(thread);
    }
    endRun();
    assertThat(searched).isEmpty();
    for (int run = 0; run < 2; run++) {
      section(1);
      section(2);
      endRun();
    }
    assertThat(searched).containsExactly("/app");
  }
}

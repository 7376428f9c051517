package dev.deadheat.analysis.locks;

import dev.deadheat.binary.locks.LockKind;
import dev.deadheat.binary.locks.LockProtocol;
import dev.deadheat.model.plan.Site;
import dev.deadheat.model.run.Step;
import dev.deadheat.model.run.StepKind;
import dev.deadheat.model.run.TraceSink;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Checks the lock finder's sites against a run, after RAProducer's section 5.2: the lock is the
 * address that the atomic touched, and the unlock is a later write by the holder.
 */
final class LockConfirmation implements TraceSink {
  /** Each write is shown to every lock queue that its thread is in. */
  private static final int MOST_LINES_A_THREAD = 64;

  private final Function<Site, @Nullable LockProtocol> protocols;
  private final LockEvidence evidence = new LockEvidence();
  private final NavigableMap<Long, FlagLock> flags = new TreeMap<>();
  private final NavigableMap<Long, QueueLock> lines = new TreeMap<>();
  private final Map<Integer, Set<QueueLock>> linesByThread = new HashMap<>();
  private final Map<Integer, Set<FlagLock>> flagsByThread = new HashMap<>();

  /** A join names the thread by its handle. */
  private final Map<Long, Integer> threadsByHandle = new HashMap<>();

  private int index;

  LockConfirmation(Function<Site, @Nullable LockProtocol> protocols, List<Step> earlierCreations) {
    this.protocols = protocols;
    earlierCreations.forEach(this::noteCreation);
  }

  @Override
  public void step(Step step) {
    switch (step.kind()) {
      case WRITE, ATOMIC_WRITE -> write(step);
      case CREATE -> noteCreation(step);
      case JOIN -> {
        Integer ended = threadsByHandle.remove(step.address());
        if (ended != null) {
          flagsOf(ended).forEach(flag -> flag.threadEnded(ended));
          linesOf(ended).forEach(line -> line.leaveWithoutUnlock(ended, index));
        }
      }
      default -> {}
    }
    index++;
  }

  @Override
  public void fresh(long address, long length) {
    if (address < address + length) {
      cutShort(flags.subMap(address, address + length), lines.subMap(address, address + length));
    }
  }

  LockEvidence finish() {
    cutShort(flags, lines);
    return evidence;
  }

  private void noteCreation(Step creation) {
    threadsByHandle.put(creation.address(), (int) creation.value());
  }

  private void cutShort(Map<Long, FlagLock> someFlags, Map<Long, QueueLock> someLines) {
    someFlags.values().forEach(flag -> flag.cutShort(index));
    someFlags.clear();
    someLines.values().forEach(line -> line.cutShort(index));
    someLines.clear();
  }

  private void write(Step step) {
    int thread = step.thread().number();
    LockProtocol protocol =
        step.kind() == StepKind.ATOMIC_WRITE ? protocols.apply(step.site()) : null;
    LockKind kind = protocol == null ? null : protocol.kind();
    Set<QueueLock> joined = linesOf(thread);
    if (protocol != null && (kind == LockKind.TICKET || kind == LockKind.QUEUE)) {
      QueueLock line = lines.computeIfAbsent(step.address(), _ -> new QueueLock(evidence));
      line.join(step, protocol, index);
      if (joined.size() < MOST_LINES_A_THREAD) {
        joined.add(line);
      } else {
        evidence.refute(step);
      }
      return;
    }
    joined.removeIf(line -> line.leavesBy(step, index));
    if (kind != null) {
      flagsOf(thread).add(flags.computeIfAbsent(step.address(), _ -> new FlagLock(evidence)));
    }
    FlagLock flag = flags.get(step.address());
    if (flag != null) {
      flag.write(step, kind, index);
    }
  }

  private Set<QueueLock> linesOf(int thread) {
    return linesByThread.computeIfAbsent(thread, _ -> new LinkedHashSet<>());
  }

  private Set<FlagLock> flagsOf(int thread) {
    return flagsByThread.computeIfAbsent(thread, _ -> new LinkedHashSet<>());
  }
}

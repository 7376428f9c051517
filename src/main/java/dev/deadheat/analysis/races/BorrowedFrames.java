package dev.deadheat.analysis.races;

import dev.deadheat.analysis.races.SingleStepCandidate.Kind;
import dev.deadheat.model.run.Step;
import dev.deadheat.model.run.StepKind;
import it.unimi.dsi.fastutil.ints.Int2ObjectLinkedOpenHashMap;
import it.unimi.dsi.fastutil.ints.Int2ObjectMap;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;

/**
 * Finds the steps on another thread's stack that are the most likely to outlast their frame. Of
 * several in a row, the last is held at the least cost to the frame's owner.
 */
final class BorrowedFrames {
  /** Addresses further apart are taken to be in different frames. */
  private static final long FRAME_REACH = 4096;

  private record Stack(int owner, long end) {}

  private final TreeMap<Long, Stack> stacks = new TreeMap<>();
  private final Int2ObjectMap<Step> latestOfThread = new Int2ObjectLinkedOpenHashMap<>();
  private final Int2ObjectMap<Step> earlierOfContext = new Int2ObjectLinkedOpenHashMap<>();
  private long lowest = Long.MAX_VALUE;

  void addStack(int owner, long address, long length) {
    if (address > 0 && address + length > address) {
      stacks.subMap(address, address + length).clear();
      stacks.put(address, new Stack(owner, address + length));
      lowest = Math.min(lowest, address);
    }
  }

  void add(Step step) {
    boolean isBorrowed = step.address() >= lowest && isBorrowed(step);
    if (!isBorrowed && (latestOfThread.isEmpty() || !mayReleaseOwner(step))) {
      return;
    }
    Step latest = latestOfThread.get(step.thread().number());
    if (latest != null
        && (!isBorrowed || Math.abs(step.address() - latest.address()) > FRAME_REACH)) {
      earlierOfContext.put(latest.context().id(), latest);
    }
    if (isBorrowed) {
      latestOfThread.put(step.thread().number(), step);
    }
  }

  private boolean isBorrowed(Step step) {
    Map.Entry<Long, Stack> stack = stacks.floorEntry(step.address());
    return stack != null
        && step.address() < stack.getValue().end()
        && stack.getValue().owner() != step.thread().number()
        && (step.kind().isAccess() || step.usesObject())
        && step.canBeHeld();
  }

  private static boolean mayReleaseOwner(Step step) {
    return !step.kind().isPlain()
        && !step.kind().isRead()
        && !step.kind().isRemark()
        && step.kind() != StepKind.ALLOCATE;
  }

  List<SingleStepCandidate> singleSteps() {
    Set<Step> last = new LinkedHashSet<>(latestOfThread.values());
    List<SingleStepCandidate> found = new ArrayList<>();
    last.forEach(step -> found.add(new SingleStepCandidate(Kind.LAST_BORROWING, step)));
    earlierOfContext.values().stream()
        .filter(step -> !last.contains(step))
        .forEach(step -> found.add(new SingleStepCandidate(Kind.BORROWING, step)));
    return found;
  }
}

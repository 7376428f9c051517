package dev.deadheat.analysis.locks;

import dev.deadheat.binary.locks.LockKind;
import dev.deadheat.binary.locks.LockProtocol;
import dev.deadheat.model.run.Step;
import java.util.ArrayList;
import java.util.List;

/**
 * Follows a ticket or queue lock. Its atomic only gives a place in line; the first in line holds
 * the lock, until it writes the word that the second waits on.
 */
final class QueueLock {
  private record Place(Step atomic, LockProtocol protocol) {}

  private final LockEvidence evidence;
  private final List<Place> line = new ArrayList<>();
  private int heldSince;

  QueueLock(LockEvidence evidence) {
    this.evidence = evidence;
  }

  void join(Step atomic, LockProtocol protocol, int index) {
    leaveWithoutUnlock(atomic.thread().number(), index);
    if (line.isEmpty()) {
      heldSince = index;
    }
    line.add(new Place(atomic, protocol));
  }

  /** Takes any write by a thread that is in line, and says whether that thread has now left. */
  boolean leavesBy(Step write, int index) {
    int position = positionOf(write.thread().number());
    if (position < 0 || !handsOver(position, write.address())) {
      return position < 0;
    }
    if (position == 0) {
      evidence.addReleased(holdUntil(index), write);
      heldSince = index;
    } else {
      // It was inside before the one ahead had left.
      evidence.refute(line.getFirst().atomic());
      evidence.refute(line.get(position).atomic());
    }
    line.remove(position);
    return true;
  }

  /** The thread ends, or draws again. */
  void leaveWithoutUnlock(int thread, int index) {
    int position = positionOf(thread);
    if (position >= 0) {
      evidence.refute(line.remove(position).atomic());
      heldSince = position == 0 ? index : heldSince;
    }
  }

  void cutShort(int index) {
    if (!line.isEmpty()) {
      evidence.addUnfinished(holdUntil(index));
    }
    line.clear();
  }

  private FoundHold holdUntil(int index) {
    return new FoundHold(line.getFirst().atomic(), false, heldSince, index);
  }

  /** The value of a queue lock's atomic is the node that it swapped in. */
  private boolean handsOver(int position, long address) {
    Step atomic = line.get(position).atomic();
    LockProtocol protocol = line.get(position).protocol();
    if (protocol.kind() == LockKind.QUEUE && address == atomic.address()) {
      return true; // It empties the queue.
    }
    long base = address - protocol.offset();
    return switch (protocol.base()) {
      case WORD -> base == atomic.address();
      case NODE_AHEAD -> base == atomic.value();
      case OWN_NODE ->
          position + 1 < line.size() && base == line.get(position + 1).atomic().value();
    };
  }

  private int positionOf(int thread) {
    for (int position = 0; position < line.size(); position++) {
      if (line.get(position).atomic().thread().number() == thread) {
        return position;
      }
    }
    return -1;
  }
}

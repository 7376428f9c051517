package dev.deadheat.binary.locks;

import dev.deadheat.model.Labelled;

/** How a lock's waiters decide whose turn it is. */
public enum LockKind implements Labelled {
  /** They compete for one word, whether they spin or sleep between attempts. */
  TEST_AND_SET,
  /** They add to one word and wait if it shows a conflict, as readers of a read-write lock do. */
  COUNTING,
  /** Each draws a number and waits for it to come up. */
  TICKET,
  /** Each swaps a node into a list and waits on a node: MCS and CLH locks. */
  QUEUE
}

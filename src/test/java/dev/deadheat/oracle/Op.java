package dev.deadheat.oracle;

/**
 * One step of a thread in the model. Each thread has one register, {@code r}.
 *
 * @param cell the variable, lock, condition, semaphore or thread that it works on
 * @param operand a value; for a jump, also see {@code cell}
 */
record Op(Kind kind, int cell, int operand, int line) {
  enum Kind {
    LOAD,
    STORE,
    STORE_SUCCESSOR,
    INCREMENT_LOAD,
    INCREMENT_STORE,
    /** Reads again and again until the variable is not 0. */
    SPIN,
    ATOMIC_LOAD,
    ATOMIC_SPIN,
    ATOMIC_STORE,
    ATOMIC_ADD,
    ATOMIC_EXCHANGE,
    /** Swaps the operand for its successor. */
    COMPARE_AND_SWAP,
    BLOCK_READ,
    BLOCK_WRITE,
    FREE,
    LOCK,
    TRY_LOCK,
    /** Sets r to whether it timed out, as do the other timed waits. */
    TIMED_LOCK,
    READ_LOCK,
    UNLOCK,
    /** Joins the condition's waiters and lets go of the mutex, which is the operand. */
    WAIT,
    WAKE,
    TIMED_WAKE,
    SIGNAL,
    BROADCAST,
    SEMAPHORE_WAIT,
    TIMED_SEMAPHORE_WAIT,
    SEMAPHORE_POST,
    CREATE,
    JOIN,
    /** Goes {@code cell} steps further, unless r is the operand. */
    JUMP_UNLESS,
    JUMP,
    /** Fails if r is the operand, as does the next. */
    ABORT_IF,
    CRASH_IF,
    END;

    boolean isAccess() {
      return compareTo(FREE) <= 0;
    }

    boolean isAtomic() {
      return compareTo(ATOMIC_LOAD) >= 0 && compareTo(COMPARE_AND_SWAP) <= 0;
    }

    /** Whether machine code shows that it is atomic. */
    boolean isLockedInstruction() {
      return isAtomic() && compareTo(ATOMIC_STORE) >= 0;
    }

    boolean isOnBlock() {
      return isAccess() && compareTo(BLOCK_READ) >= 0;
    }

    boolean isTimed() {
      return this == TIMED_LOCK || this == TIMED_WAKE || this == TIMED_SEMAPHORE_WAIT;
    }

    boolean isFailure() {
      return this == ABORT_IF || this == CRASH_IF;
    }

    boolean isSpin() {
      return this == SPIN || this == ATOMIC_SPIN;
    }
  }
}

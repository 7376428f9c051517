package dev.deadheat.binary.locks;

import com.github.icedland.iced.x86.Mnemonic;
import dev.deadheat.binary.locks.Access.Kind;

/**
 * The taking of a lock.
 *
 * @param handOver the word that the next owner watches; for most locks, the atomic's own
 */
record Acquisition(LockProtocol protocol, Access atomic, Expression handOver) {
  static Acquisition onItsWord(LockKind kind, Access atomic) {
    return new Acquisition(LockProtocol.onItsWord(kind), atomic, atomic.word());
  }

  int node() {
    return atomic.node();
  }

  LockKind kind() {
    return protocol.kind();
  }

  Expression word() {
    return atomic.word();
  }

  /** Whether the address is another field of the same lock, such as a flag for sleepers. */
  boolean hasOtherField(Expression address) {
    return !address.isConstant() && address.term().equals(word().term()) && !address.equals(word());
  }

  /** Whether the access could give the lock back. */
  boolean isChangedBy(Access access) {
    return access.writes() && (access.word().equals(word()) || access.word().equals(handOver));
  }

  /**
   * Also counts any atomic on the lock that a callee keeps to itself, and a swap at an unknown
   * address, which may be the lock's.
   */
  boolean mayBeUndoneBy(Access access) {
    return isUndoneBy(access)
        || (isChangedBy(access) && access.isAtomic() && access.depth() > 0 && !access.isSeen())
        || (access.kind() == Kind.SWAP
            && access.word().term() instanceof Term.Unknown
            && kind() == LockKind.TEST_AND_SET
            && freesFlag(access));
  }

  /** Whether the access does the opposite of what took the lock. */
  boolean isUndoneBy(Access access) {
    if (!isChangedBy(access)) {
      return false;
    }
    return switch (kind()) {
      case TEST_AND_SET -> freesFlag(access);
      case COUNTING -> reversesCount(access);
      case TICKET -> access.word().equals(handOver) && servesNext(access);
      case QUEUE ->
          access.word().equals(word())
              ? access.kind() == Kind.COMPARE_AND_SWAP && access.storesZero()
              : access.storesZero();
    };
  }

  private boolean freesFlag(Access access) {
    Expression expected = atomic.expected().expression();
    Expression free = expected.isConstant() ? expected : Expression.ZERO;
    Expression stored = access.stored();
    return switch (access.kind()) {
      case STORE, SWAP ->
          stored.equals(free) || stored.isMaskedBy(Mnemonic.AND) || takesAwayMark(access);
      case COMPARE_AND_SWAP -> stored.equals(free) || clearsMark(stored);
      case ADD -> takesAwayMark(access);
      case CLEAR_BITS -> true;
      default -> false;
    };
  }

  /** The number or the bits that the acquisition puts into the word. */
  private long mark() {
    Expression stored = atomic.stored();
    return stored.term() instanceof Term.Combined(_, _, Expression bits)
        ? bits.offset()
        : stored.offset();
  }

  private boolean clearsMark(Expression stored) {
    return stored.term() instanceof Term.Combined(int mnemonic, _, Expression mask)
        && mnemonic == Mnemonic.AND
        && mask.equals(Expression.constant(~mark()));
  }

  /** A futex lock is marked with 1 or 2, and its unlock subtracts 1 either way. */
  private boolean takesAwayMark(Access access) {
    long mark = mark();
    return access.step() != 0 && (access.step() == -mark || (access.step() == -1 && mark == 2));
  }

  private boolean reversesCount(Access access) {
    Expression stored = access.stored();
    return switch (access.kind()) {
      case ADD -> access.step() == -atomic.step();
      case STORE, SWAP ->
          atomic.step() < 0 && stored.isConstant() && stored.offset() == -atomic.step();
      default -> false;
    };
  }

  /** Where both numbers share a word, drawing a ticket must not pass for serving one. */
  private boolean servesNext(Access access) {
    Expression stored = access.stored();
    return switch (access.kind()) {
      case ADD -> access.step() > 0 && !(handOver.equals(word()) && access.step() == atomic.step());
      case STORE, SWAP ->
          !stored.isConstant() && (stored.offset() > 0 || stored.term() instanceof Term.Combined);
      default -> false;
    };
  }
}

package dev.deadheat.binary.locks;

import com.github.icedland.iced.x86.Mnemonic;

/**
 * A use of memory that other threads may share, by the function itself or by one that it calls.
 *
 * @param node of the instruction, or of the call behind which it lies
 * @param operand what is stored, added or masked in
 * @param expected what a compare-and-swap hopes to find
 * @param isSeen whether what was read can reach the function's own registers
 * @param depth how many calls away the instruction is
 */
record Access(
    Kind kind,
    int node,
    long instruction,
    Value address,
    Value operand,
    Value expected,
    boolean isSeen,
    int depth) {
  enum Kind {
    LOAD,
    STORE,
    SWAP,
    COMPARE_AND_SWAP,
    ADD,
    SET_BITS,
    CLEAR_BITS,
    OTHER_ATOMIC
  }

  Access as(Kind other) {
    return new Access(other, node, instruction, address, operand, expected, isSeen, depth);
  }

  Access passedUp(boolean isReturned) {
    return new Access(
        kind, node, instruction, address, operand, expected, isSeen && isReturned, depth + 1);
  }

  Expression word() {
    return address.expression();
  }

  Expression stored() {
    return operand.expression();
  }

  boolean writes() {
    return kind != Kind.LOAD;
  }

  boolean isAtomic() {
    return kind != Kind.LOAD && kind != Kind.STORE;
  }

  boolean storesZero() {
    return stored().equals(Expression.ZERO);
  }

  /**
   * Whether it tries to mark the word as taken, and changes nothing if the word already is.
   * Repeating it is a way to wait.
   */
  boolean isAttempt() {
    return switch (kind) {
      case SWAP -> isSeen && stored().isConstant() && !storesZero();
      case COMPARE_AND_SWAP -> !isOptimistic() && !storesZero();
      case SET_BITS -> isSeen;
      default -> false;
    };
  }

  /** Whether it is a compare-and-swap that expects what was last read, and not a free lock. */
  boolean isOptimistic() {
    return kind == Kind.COMPARE_AND_SWAP
        && !expected.expression().isConstant()
        && !expected.expression().isMaskedBy(Mnemonic.AND);
  }

  /** The constant that it adds to the word; 0 if it does something else. */
  long step() {
    Expression stored = stored();
    return switch (kind) {
      case ADD -> stored.isConstant() ? stored.offset() : 0;
      case COMPARE_AND_SWAP ->
          !stored.isConstant() && stored.term().equals(expected.expression().term())
              ? stored.offset() - expected.expression().offset()
              : 0;
      case STORE, SWAP -> stored.term().equals(new Term.Loaded(word())) ? stored.offset() : 0;
      default -> 0;
    };
  }
}

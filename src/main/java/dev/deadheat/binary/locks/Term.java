package dev.deadheat.binary.locks;

/** The part of an {@link Expression} that is not known until the program runs. */
sealed interface Term {
  enum Base implements Term {
    /** Numbers, and the addresses of globals, are offsets from this. */
    ZERO,
    /** Thread-local variables are offsets from this. */
    THREAD
  }

  /** What a register held when the function was entered. */
  record Incoming(int register) implements Term {}

  /** What memory holds. Two reads of one address give the same term, whatever happens between. */
  record Loaded(Expression address) implements Term {}

  record Combined(int mnemonic, Expression left, Expression right) implements Term {}

  /** What the node left in a register or stack slot, or what met there from several paths. */
  record Unknown(int node, long place) implements Term {}
}

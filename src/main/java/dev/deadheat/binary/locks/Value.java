package dev.deadheat.binary.locks;

/** The content of a register or stack slot. */
record Value(Expression expression, Origins origins) {
  static final Value ZERO = constant(0);

  static Value constant(long number) {
    return new Value(Expression.constant(number), Origins.NONE);
  }

  static Value of(Term term) {
    return new Value(Expression.of(term), Origins.NONE);
  }

  static Value unknown(int node, long place) {
    return of(new Term.Unknown(node, place));
  }

  Value orUnknownIfLarge(int node, long place) {
    return expression.isLarge() ? new Value(Expression.unknown(node, place), origins) : this;
  }

  Value combine(int mnemonic, Value right) {
    return new Value(
        Expression.combine(mnemonic, expression, right.expression), origins.and(right.origins));
  }

  Value plus(long more) {
    return new Value(expression.plus(more), origins);
  }

  Value alsoFrom(Origins more) {
    return new Value(expression, origins.and(more));
  }

  /** What a place holds where two paths meet at the node. */
  Value merge(Value other, int node, long place) {
    return new Value(
        expression.equals(other.expression) ? expression : Expression.unknown(node, place),
        origins.and(other.origins));
  }
}

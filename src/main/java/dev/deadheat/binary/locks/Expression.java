package dev.deadheat.binary.locks;

import com.github.icedland.iced.x86.Mnemonic;
import com.github.icedland.iced.x86.Register;
import java.util.function.Predicate;

/** A number or address in symbolic form. Equal expressions are taken to name the same memory. */
record Expression(Term term, long offset) {
  static final Expression ZERO = constant(0);

  private static final Term STACK = new Term.Incoming(Register.RSP);

  /** Larger expressions become unknown, so that comparing two takes constant time. */
  private static final int MOST_TERMS = 40;

  static Expression constant(long value) {
    return new Expression(Term.Base.ZERO, value);
  }

  static Expression of(Term term) {
    return new Expression(term, 0);
  }

  static Expression unknown(int node, long place) {
    return of(new Term.Unknown(node, place));
  }

  static Expression combine(int mnemonic, Expression left, Expression right) {
    if (right.isConstant() && (mnemonic == Mnemonic.ADD || mnemonic == Mnemonic.SUB)) {
      return left.plus(mnemonic == Mnemonic.ADD ? right.offset : -right.offset);
    }
    if (mnemonic == Mnemonic.ADD) {
      return left.isConstant()
          ? right.plus(left.offset)
          : new Expression(
              new Term.Combined(mnemonic, of(left.term), of(right.term)),
              left.offset + right.offset);
    }
    if (left.isConstant() && right.isConstant()) {
      return switch (mnemonic) {
        case Mnemonic.AND -> constant(left.offset & right.offset);
        case Mnemonic.OR -> constant(left.offset | right.offset);
        case Mnemonic.XOR -> constant(left.offset ^ right.offset);
        case Mnemonic.SHL -> constant(left.offset << right.offset);
        case Mnemonic.IMUL -> constant(left.offset * right.offset);
        default -> of(new Term.Combined(mnemonic, left, right));
      };
    }
    return of(new Term.Combined(mnemonic, left, right));
  }

  Expression plus(long more) {
    return more == 0 ? this : new Expression(term, offset + more);
  }

  boolean isConstant() {
    return term == Term.Base.ZERO;
  }

  boolean isOnStack() {
    return term.equals(STACK);
  }

  /** Whether this is the operation's result, with a constant as one operand. */
  boolean isMaskedBy(int mnemonic) {
    return term instanceof Term.Combined(int used, Expression left, Expression right)
        && used == mnemonic
        && (left.isConstant() || right.isConstant());
  }

  /** Whether it depends only on arguments, globals and thread-local variables. */
  boolean meansSomethingToCallers() {
    return !contains(
        part ->
            part instanceof Term.Unknown
                || (part instanceof Term.Incoming(int register)
                    && !MachineState.ARGUMENTS.contains(register)));
  }

  boolean contains(Predicate<Term> wanted) {
    return wanted.test(term)
        || switch (term) {
          case Term.Loaded(Expression address) -> address.contains(wanted);
          case Term.Combined(_, Expression left, Expression right) ->
              left.contains(wanted) || right.contains(wanted);
          default -> false;
        };
  }

  boolean isLarge() {
    return terms() > MOST_TERMS;
  }

  private int terms() {
    return switch (term) {
      case Term.Loaded(Expression address) -> 1 + address.terms();
      case Term.Combined(_, Expression left, Expression right) -> 1 + left.terms() + right.terms();
      default -> 1;
    };
  }
}

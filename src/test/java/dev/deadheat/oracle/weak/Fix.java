package dev.deadheat.oracle.weak;

import java.util.List;
import java.util.stream.Stream;

/**
 * Judges the orders that a finding asks for.
 *
 * @param subject the failure or the race that they should end
 */
record Fix(Model model, String subject, List<Change> changes) {
  /** An entry of {@code weakOrders}. */
  record Change(int line, String declared, String needed, boolean onFailure) {
    private boolean fits(Op op) {
      if (isOfStrength()) {
        return op.isWeak() && declared.equals("weak");
      }
      if (onFailure) {
        return op.kind() == Op.Kind.CAS && fits(op.onFailure(), Op.Kind.LOAD);
      }
      return !op.kind().isPlain() && fits(op.order(), op.kind());
    }

    private boolean fits(Order written, Op.Kind kind) {
      return declared.equals(written.label())
          && kind.orders().stream().anyMatch(legal -> legal.label().equals(needed));
    }

    private Op set(Op op, String label) {
      if (isOfStrength()) {
        return op.withWeak(label.equals("weak"));
      }
      return onFailure ? op.withFailureOrder(Order.of(label)) : op.withOrder(Order.of(label));
    }

    private boolean isOfStrength() {
      return needed.equals("strong");
    }
  }

  enum Verdict {
    /** A line has no such atomic or no such order, or cannot have the order that is asked. */
    MISFIT,
    INSUFFICIENT,
    /** Sufficient, but also with an entry dropped or weakened by one level. */
    EXCESSIVE,
    MINIMAL
  }

  Verdict verdict() {
    Program written = model.program();
    Source source = new Source(written);
    Program fixed = written;
    for (Change change : changes) {
      int number = source.opAt(change.line());
      if (number < 0 || !change.fits(written.op(number))) {
        return Verdict.MISFIT;
      }
      fixed = fixed.with(number, change.set(fixed.op(number), change.needed()));
    }
    if (!isCured(fixed)) {
      return Verdict.INSUFFICIENT;
    }
    return hasSlack(fixed) ? Verdict.EXCESSIVE : Verdict.MINIMAL;
  }

  private boolean hasSlack(Program fixed) {
    Source source = new Source(fixed);
    for (Change change : changes) {
      int number = source.opAt(change.line());
      Op dropped = change.set(fixed.op(number), change.declared());
      Stream<Op> weakened =
          fixed.op(number).oneLevelWeaker().stream().filter(weaker -> weaker.covers(dropped));
      if (Stream.concat(Stream.of(dropped), weakened)
          .anyMatch(op -> isCured(fixed.with(number, op)))) {
        return true;
      }
    }
    return false;
  }

  private boolean isCured(Program variant) {
    return !model.of(variant).results(Model.Rules.REQUIRED).all().contains(subject);
  }
}

package dev.deadheat.oracle.weak;

import java.util.function.IntPredicate;

/**
 * Judges one execution by the axioms of RC11 (Lahav and others, PLDI 2017), with C++20's release
 * sequences and its single order. Nothing depends on a plain read, so plain accesses have no rf or
 * mo.
 */
final class Axioms {
  private final Program program;
  private final Execution execution;
  private final Relation made;
  private final Relation fences;
  private final Relation po;
  private final Relation eco;
  private final Relation hb;

  Axioms(Program program, Execution execution) {
    this.program = program;
    this.execution = execution;
    this.made = only(this::isMade);
    this.fences = only(event -> program.op(event).kind() == Op.Kind.FENCE);
    this.po = made.then(Relation.of(program.size(), program::isSequenced)).then(made);
    this.eco = execution.rf().or(execution.mo()).or(execution.rb()).transitive();
    this.hb = po.or(synchronisesWith()).transitive();
  }

  boolean isConsistent() {
    boolean isCoherent = hb.then(eco.optional()).isIrreflexive();
    boolean isAtomic = execution.rb().then(execution.mo()).isIrreflexive();
    return isCoherent
        && isAtomic
        && only(this::isStrongAndFailsForNothing).isIrreflexive()
        && po.or(execution.rf()).isAcyclic()
        && psc().isAcyclic();
  }

  /** Whether threads can take turns so that each store goes last in modification order. */
  boolean storesInTurn() {
    return po.or(execution.rf()).or(execution.mo()).isAcyclic();
  }

  boolean isRace(int one, int other) {
    Op.Kind kind = program.op(one).kind();
    return one != other
        && program.shareVariable(one, other)
        && (kind == Op.Kind.WRITE || program.op(other).kind() == Op.Kind.WRITE)
        && made.has(one, one)
        && made.has(other, other)
        && !hb.has(one, other)
        && !hb.has(other, one);
  }

  /** A chain of rf can lead only through read-modify-writes, so it is a release sequence. */
  private Relation synchronisesWith() {
    return only(event -> order(event).releases())
        .then(fences.then(po).optional())
        .then(execution.rf().transitive())
        .then(po.then(fences).optional())
        .then(only(event -> order(event).acquires()));
  }

  /** [atomics.order], in which coherence also counts where it leads through weaker accesses. */
  private Relation psc() {
    Relation sc = only(event -> order(event) == Order.SEQ_CST);
    Relation scFences = sc.and(fences);
    Relation stronglyBefore = po.or(po.then(hb).then(po));
    return sc.or(scFences.then(hb)).then(stronglyBefore.or(eco)).then(sc.or(hb.then(scFences)));
  }

  private Order order(int event) {
    return isFailedCas(event) ? program.op(event).onFailure() : program.op(event).order();
  }

  private boolean isFailedCas(int event) {
    return program.op(event).kind() == Op.Kind.CAS && !execution.writes().contains(event);
  }

  private boolean isStrongAndFailsForNothing(int event) {
    Op op = program.op(event);
    return isFailedCas(event) && !op.isWeak() && execution.valueRead(event) == op.expected();
  }

  private boolean isMade(int event) {
    Op op = program.op(event);
    return !op.kind().isPlain()
        || op.expected() == Op.ANY
        || execution.valueRead(program.guardOf(event)) == op.expected();
  }

  private Relation only(IntPredicate events) {
    return Relation.only(program.size(), events);
  }
}

package dev.deadheat.binary.locks;

import com.github.icedland.iced.x86.Register;

/** Puts a callee's summary into the terms of its caller. */
final class CallSite {
  private final int node;
  private final MachineState state;

  CallSite(int node, MachineState state) {
    this.node = node;
    this.state = state;
  }

  Value translate(Value value) {
    Value translated = translate(value.expression());
    return translated.alsoFrom(translate(value.origins()));
  }

  Wait translate(Wait wait) {
    return new Wait(
        node, translate(wait.awaited()), translate(wait.condition()), wait.testsEquality());
  }

  Acquisition translate(Acquisition held) {
    return new Acquisition(
        node,
        held.kind(),
        held.atomic().map(this::translate),
        translate(held.handOver()).expression());
  }

  private Origins translate(Origins origins) {
    Origins translated = Origins.NONE;
    for (Origins.Origin origin : origins.all()) {
      translated =
          switch (origin) {
            case Origins.Read _ -> translated.and(Origins.read(node));
            case Origins.Argument(int register) -> translated.and(state.get(register).origins());
            case Origins.Counter _ -> translated;
          };
    }
    return translated;
  }

  private Value translate(Expression expression) {
    Value base =
        switch (expression.term()) {
          case Term.Base fixed -> new Value(Expression.of(fixed), Origins.NONE);
          case Term.Incoming(int register) ->
              register == Register.RSP ? unknown(register) : state.get(register);
          case Term.Loaded(Expression address) -> load(translate(address).expression());
          case Term.Combined(int mnemonic, Expression left, Expression right) ->
              translate(left).combine(mnemonic, translate(right));
          case Term.Unknown(int inner, long place) ->
              unknown(((long) inner << Integer.SIZE) + place);
        };
    return new Value(
        base.expression().plus(expression.offset()).orUnknownIfLarge(node, 0), base.origins());
  }

  private Value load(Expression address) {
    return MachineState.isSlot(address)
        ? state.get(address.offset())
        : new Value(Expression.of(new Term.Loaded(address)), Origins.NONE);
  }

  private Value unknown(long place) {
    return new Value(Expression.unknown(node, place), Origins.NONE);
  }
}

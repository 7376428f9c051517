package dev.deadheat.binary.locks;

import com.github.icedland.iced.x86.Register;

/** Puts a callee's summary into the terms of its caller. */
record CallSite(int node, MachineState state) {
  Value translate(Value value) {
    return translate(value.expression()).alsoFrom(translate(value.origins()));
  }

  Wait translate(Wait wait) {
    return new Wait(
        node, translate(wait.awaited()), translate(wait.condition()), wait.testsEquality());
  }

  Access translate(Access access) {
    return new Access(
        access.kind(),
        node,
        access.instruction(),
        translate(access.address()),
        translate(access.operand()),
        translate(access.expected()),
        access.isSeen(),
        access.depth());
  }

  Acquisition translate(Acquisition held) {
    return new Acquisition(
        held.protocol(), translate(held.atomic()), translate(held.handOver()).expression());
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
          case Term.Base fixed -> Value.of(fixed);
          case Term.Incoming(int register) ->
              register == Register.RSP ? Value.unknown(node, register) : state.get(register);
          case Term.Loaded(Expression address) -> load(translate(address).expression());
          case Term.Combined(int mnemonic, Expression left, Expression right) ->
              translate(left).combine(mnemonic, translate(right));
          case Term.Unknown(int inner, long place) ->
              Value.unknown(node, ((long) inner << Integer.SIZE) + place);
        };
    return base.plus(expression.offset()).orUnknownIfLarge(node, 0);
  }

  private Value load(Expression address) {
    return MachineState.isSlot(address)
        ? state.get(address.offset())
        : Value.of(new Term.Loaded(address));
  }
}

package dev.deadheat.binary.locks;

import static dev.deadheat.binary.locks.MachineState.FLAGS;

import com.github.icedland.iced.x86.Instruction;
import com.github.icedland.iced.x86.Mnemonic;
import com.github.icedland.iced.x86.OpKind;
import com.github.icedland.iced.x86.Register;
import com.github.icedland.iced.x86.info.InstructionInfo;
import com.github.icedland.iced.x86.info.InstructionInfoFactory;
import com.github.icedland.iced.x86.info.UsedRegister;
import dev.deadheat.binary.locks.Access.Kind;
import dev.deadheat.binary.x86.Operands;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.function.LongFunction;

/** Applies instructions to a {@link MachineState}, and notes their {@link Effects}. */
final class Interpreter {
  /** How much of the frame, from an address that an atomic stored, other threads may then use. */
  private static final int PUBLISHED_SIZE = 32;

  /** Keeps a realigned or enlarged frame's slots apart from those above it. */
  private static final long FRAME_GAP = 1 << 20;

  private final InstructionInfoFactory infos = new InstructionInfoFactory();
  private final Effects effects;
  private final LongFunction<Summary> callees;
  private final NavigableSet<Long> publishedSlots;

  /** Results of atomics that were stored in shared memory: a ticket, or a predecessor. */
  private final Map<Expression, Value> storedResults = new HashMap<>();

  private int node;
  private Instruction instruction = new Instruction();
  private MachineState state = MachineState.atEntry();

  Interpreter(Effects effects, LongFunction<Summary> callees, NavigableSet<Long> publishedSlots) {
    this.effects = effects;
    this.callees = callees;
    this.publishedSlots = publishedSlots;
  }

  void run(int index, FlowGraph.Node step, MachineState current) {
    node = index;
    instruction = step.instruction();
    state = current;
    Hook hook = step.hook();
    if (hook != null) {
      hook(hook);
    } else if (step.isCall()) {
      call(callees.apply(step.callee()));
    } else if (step.isBranch()) {
      effects.addBranch(node, state.get(FLAGS));
    } else if (Code.isAtomic(instruction)) {
      atomic();
    } else if (!step.isExit()) {
      ordinary();
    }
    if (step.isExit()) {
      effects.addResult(state.get(Register.RAX));
    }
  }

  /**
   * Other registers keep their values. Code never reads one that a call has destroyed, and gcc does
   * rely on those that a known callee leaves alone.
   */
  private void call(Summary callee) {
    CallSite site = new CallSite(node, state);
    List<Access> accesses = callee.accesses().stream().map(site::translate).toList();
    callee.waits().forEach(wait -> effects.calleeWaits().add(site.translate(wait)));
    callee.held().forEach(held -> effects.calleeAcquisitions().add(site.translate(held)));
    state.set(Register.RAX, site.translate(callee.result()));
    for (Access access : accesses) {
      if (access.kind() == Kind.STORE && MachineState.isSlot(access.word())) {
        long slot = access.word().offset();
        state.set(slot, state.get(slot).merge(access.operand(), node, slot));
      }
      note(access);
    }
  }

  private void hook(Hook hook) {
    Value address = state.get(Register.RDI);
    Value second = state.get(Register.RSI);
    Value third = state.get(Register.RDX);
    switch (hook) {
      case NOTICE -> {}
      case LOAD -> setRegister(Register.RAX, load(address));
      case STORE -> store(address, second);
      case EXCHANGE -> update(Kind.SWAP, address, second, Value.ZERO);
      case FETCH_ADD -> update(Kind.ADD, address, second, Value.ZERO);
      case FETCH_SUB ->
          update(Kind.ADD, address, Value.ZERO.combine(Mnemonic.SUB, second), Value.ZERO);
      case FETCH_OR -> update(Kind.SET_BITS, address, second, Value.ZERO);
      case FETCH_AND -> update(Kind.CLEAR_BITS, address, second, Value.ZERO);
      case OTHER_UPDATE -> update(Kind.OTHER_ATOMIC, address, second, Value.ZERO);
      case COMPARE_EXCHANGE_VAL -> update(Kind.COMPARE_AND_SWAP, address, third, second);
      case COMPARE_EXCHANGE_STRONG, COMPARE_EXCHANGE_WEAK -> {
        update(Kind.COMPARE_AND_SWAP, address, third, load(second));
        store(second, state.get(Register.RAX));
        setRegister(Register.RAX, unknown(Register.RAX, Origins.read(node)));
      }
    }
  }

  /** A hook's atomic, which returns the old value. */
  private void update(Kind kind, Value address, Value operand, Value expected) {
    noteOwn(kind, address, stored(operand), expected);
    setRegister(Register.RAX, oldValueAt(address));
  }

  private Value oldValueAt(Value address) {
    return new Value(Expression.of(new Term.Loaded(address.expression())), Origins.read(node));
  }

  private void atomic() {
    Value address = address();
    Value old = oldValueAt(address);
    Value operand = instruction.getOpCount() == 2 ? stored(read(1)) : Value.ZERO;
    Value expected = Value.ZERO;
    Kind kind = Kind.ADD;
    switch (instruction.getMnemonic()) {
      case Mnemonic.XCHG, Mnemonic.XADD -> {
        kind = instruction.getMnemonic() == Mnemonic.XCHG ? Kind.SWAP : Kind.ADD;
        write(1, old);
      }
      case Mnemonic.CMPXCHG, Mnemonic.CMPXCHG8B, Mnemonic.CMPXCHG16B -> {
        kind = Kind.COMPARE_AND_SWAP;
        expected = state.get(Register.RAX);
        operand = instruction.getOpCount() == 2 ? operand : state.get(Register.RBX);
        setRegister(Register.RAX, old);
      }
      case Mnemonic.ADD -> {}
      case Mnemonic.SUB -> operand = Value.ZERO.combine(Mnemonic.SUB, operand);
      case Mnemonic.INC -> operand = Value.constant(1);
      case Mnemonic.DEC -> operand = Value.constant(-1);
      case Mnemonic.OR -> kind = Kind.SET_BITS;
      case Mnemonic.BTS -> {
        kind = Kind.SET_BITS;
        operand = Value.constant(1).combine(Mnemonic.SHL, operand);
      }
      case Mnemonic.AND, Mnemonic.BTR -> kind = Kind.CLEAR_BITS;
      default -> kind = Kind.OTHER_ATOMIC;
    }
    if (instruction.getMnemonic() != Mnemonic.XCHG) {
      setFlags(old.origins());
    }
    noteOwn(kind, address, operand, expected);
  }

  private void ordinary() {
    int mnemonic = instruction.getMnemonic();
    switch (mnemonic) {
      case Mnemonic.NOP, Mnemonic.ENDBR64, Mnemonic.CDQE, Mnemonic.CWDE, Mnemonic.JMP -> {}
      case Mnemonic.MOV, Mnemonic.MOVZX, Mnemonic.MOVSX, Mnemonic.MOVSXD -> write(0, read(1));
      case Mnemonic.LEA -> write(0, address());
      case Mnemonic.XCHG -> {
        Value first = read(0);
        write(0, read(1));
        write(1, first);
      }
      case Mnemonic.PUSH -> {
        Value pushed = read(0);
        state.set(Register.RSP, state.get(Register.RSP).plus(-Long.BYTES));
        store(state.get(Register.RSP), pushed);
      }
      case Mnemonic.POP -> write(0, pop());
      case Mnemonic.LEAVE -> {
        state.set(Register.RSP, state.get(Register.RBP));
        state.set(Register.RBP, pop());
      }
      case Mnemonic.INC -> assign(read(0).plus(1));
      case Mnemonic.DEC -> assign(read(0).plus(-1));
      case Mnemonic.NEG -> assign(Value.ZERO.combine(Mnemonic.SUB, read(0)));
      case Mnemonic.XOR, Mnemonic.SUB ->
          assign(hasTwinOperands() ? Value.ZERO : read(0).combine(mnemonic, read(1)));
      case Mnemonic.ADD, Mnemonic.AND, Mnemonic.OR, Mnemonic.SHL, Mnemonic.SHR, Mnemonic.SAR ->
          assign(read(0).combine(mnemonic, read(1)));
      case Mnemonic.IMUL -> {
        int last = instruction.getOpCount() - 1;
        if (last == 0) {
          anyOther();
        } else {
          assign(read(last - 1).combine(mnemonic, read(last)));
        }
      }
      case Mnemonic.CMP, Mnemonic.TEST -> {
        if (hasTwinOperands()) {
          state.set(FLAGS, read(0));
        } else {
          setFlags(read(0).origins().and(read(1).origins()));
        }
      }
      case Mnemonic.SYSCALL -> setRegister(Register.RAX, unknown(Register.RAX, Origins.NONE));
      default -> anyOther();
    }
  }

  /** Every output is unknown, and comes from every input. */
  private void anyOther() {
    InstructionInfo info = infos.getInfo(instruction);
    Origins inputs = instruction.getRflagsRead() == 0 ? Origins.NONE : state.get(FLAGS).origins();
    for (int register : Operands.dataRegisters(instruction, info)) {
      inputs = Register.isGPR(register) ? inputs.and(state.get(register).origins()) : inputs;
    }
    int operand = Operands.inMemory(instruction);
    if (operand >= 0 && Operands.reads(info.getOpAccess(operand))) {
      inputs = inputs.and(read(operand).origins());
    }
    if (operand >= 0 && Operands.writes(info.getOpAccess(operand))) {
      write(operand, unknown(0, inputs));
    }
    for (UsedRegister used : info.getUsedRegisters()) {
      if (Operands.writes(used.getAccess())) {
        setRegister(used.getRegister(), unknown(used.getRegister(), inputs));
      }
    }
    if (instruction.getRflagsModified() != 0) {
      setFlags(inputs);
    }
  }

  private boolean hasTwinOperands() {
    return instruction.getOp0Kind() == OpKind.REGISTER
        && instruction.getOp1Kind() == OpKind.REGISTER
        && instruction.getOp0Register() == instruction.getOp1Register();
  }

  private void assign(Value result) {
    write(0, result);
    state.set(FLAGS, result);
  }

  private Value pop() {
    Value top = state.get(Register.RSP);
    state.set(Register.RSP, top.plus(Long.BYTES));
    return load(top);
  }

  /** Widths are ignored, and constants are signed. */
  private Value read(int operand) {
    return switch (instruction.getOpKind(operand)) {
      case OpKind.REGISTER -> register(instruction.getOpRegister(operand));
      case OpKind.MEMORY -> load(address());
      case OpKind.IMMEDIATE8 -> Value.constant((byte) instruction.getImmediate(operand));
      case OpKind.IMMEDIATE16 -> Value.constant((short) instruction.getImmediate(operand));
      case OpKind.IMMEDIATE64 -> Value.constant(instruction.getImmediate(operand));
      default -> Value.constant(instruction.getImmediate(operand) << Integer.SIZE >> Integer.SIZE);
    };
  }

  private void write(int operand, Value value) {
    if (instruction.getOpKind(operand) == OpKind.MEMORY) {
      store(address(), value);
    } else {
      setRegister(instruction.getOpRegister(operand), value);
    }
  }

  private Value address() {
    if (instruction.isIPRelativeMemoryOperand()) {
      return Value.constant(instruction.ipRelativeMemoryAddress());
    }
    Value address = register(instruction.getMemoryBase());
    if (instruction.getMemoryIndex() != Register.NONE) {
      Value index = register(instruction.getMemoryIndex());
      int shift = Integer.numberOfTrailingZeros(instruction.getMemoryIndexScale());
      address =
          address.combine(
              Mnemonic.ADD,
              shift == 0 ? index : index.combine(Mnemonic.SHL, Value.constant(shift)));
    }
    if (instruction.getSegmentPrefix() == Register.FS
        || instruction.getSegmentPrefix() == Register.GS) {
      address = Value.of(Term.Base.THREAD).combine(Mnemonic.ADD, address);
    }
    return address.plus(instruction.getMemoryDisplacement64());
  }

  private Value load(Value address) {
    Expression where = address.expression();
    if (where.equals(Expression.of(Term.Base.THREAD))) {
      return address; // The thread's block begins with its own address.
    }
    boolean isShared = noteOwn(Kind.LOAD, address, Value.ZERO, Value.ZERO);
    Origins origins = isShared ? Origins.read(node) : Origins.NONE;
    return MachineState.isSlot(where)
        ? state.get(where.offset()).alsoFrom(origins)
        : storedResults.getOrDefault(where, Value.of(new Term.Loaded(where))).alsoFrom(origins);
  }

  private void store(Value address, Value value) {
    noteOwn(Kind.STORE, address, stored(value), Value.ZERO);
    if (MachineState.isSlot(address.expression())) {
      state.set(address.expression().offset(), value.orUnknownIfLarge(node, 0));
    } else if (isResultOfAtomic(value)) {
      storedResults.put(address.expression(), value);
    }
  }

  private boolean isResultOfAtomic(Value value) {
    return value.expression().term() instanceof Term.Loaded(Expression word)
        && value.origins().reads().stream()
            .flatMap(read -> effects.at(read).stream())
            .filter(access -> access.kind() == Kind.SWAP || access.kind() == Kind.ADD)
            .anyMatch(access -> access.word().equals(word));
  }

  private Value stored(Value value) {
    return value.expression().equals(state.get(MachineState.KNOWN_ZERO).expression())
        ? Value.ZERO
        : value;
  }

  private boolean noteOwn(Kind kind, Value address, Value operand, Value expected) {
    boolean isSeen = kind != Kind.STORE;
    return note(new Access(kind, node, instruction.getIP(), address, operand, expected, isSeen, 0));
  }

  /** Notes the access if other threads can see its memory, and says whether they can. */
  private boolean note(Access access) {
    if (access.kind() == Kind.SWAP && access.stored().isOnStack()) {
      publishedSlots.add(access.stored().offset());
    }
    if (access.word().isOnStack()
        && !access.isAtomic()
        && !(access.depth() > 0 && access.writes())) {
      Long published = publishedSlots.floor(access.word().offset());
      if (published == null || access.word().offset() - published >= PUBLISHED_SIZE) {
        return false;
      }
    }
    effects.add(access);
    return true;
  }

  private Value register(int register) {
    if (register == Register.NONE) {
      return Value.ZERO;
    }
    return Register.isGPR(register)
        ? state.get(Register.getFullRegister(register))
        : unknown(register, Origins.NONE);
  }

  private void setRegister(int register, Value value) {
    if (Register.isGPR(register)) {
      int full = Register.getFullRegister(register);
      boolean losesFrame = full == Register.RSP && !value.expression().isOnStack();
      state.set(
          full, losesFrame ? state.get(full).plus(-FRAME_GAP) : value.orUnknownIfLarge(node, full));
    }
  }

  private void setFlags(Origins origins) {
    state.set(FLAGS, new Value(Expression.ZERO, origins));
  }

  private Value unknown(long place, Origins origins) {
    return new Value(Expression.unknown(node, place), origins);
  }
}

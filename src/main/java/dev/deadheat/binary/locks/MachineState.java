package dev.deadheat.binary.locks;

import com.github.icedland.iced.x86.Register;
import it.unimi.dsi.fastutil.longs.Long2ObjectOpenHashMap;
import java.util.Set;
import java.util.function.LongConsumer;

/** The general registers, the flags and the stack frame at one point of a function. */
final class MachineState {
  static final Set<Integer> ARGUMENTS =
      Set.of(Register.RDI, Register.RSI, Register.RDX, Register.RCX, Register.R8, Register.R9);

  /** Places are registers, by iced's positive numbers, and slots, by their negative offsets. */
  static final int FLAGS = Register.R15 + 2;

  /** A value that the last test of a register showed to be zero. Compilers store it as a zero. */
  static final int KNOWN_ZERO = Register.R15 + 1;

  private static final int MOST_SLOTS = 128;

  private final Value[] registers;
  private final Long2ObjectOpenHashMap<Value> slots;

  private MachineState(Value[] registers, Long2ObjectOpenHashMap<Value> slots) {
    this.registers = registers;
    this.slots = slots;
  }

  static MachineState atEntry() {
    Value[] registers = new Value[FLAGS - Register.RAX + 1];
    for (int register = Register.RAX; register <= FLAGS; register++) {
      Value incoming = Value.of(new Term.Incoming(register));
      boolean isArgument = ARGUMENTS.contains(register);
      registers[register - Register.RAX] =
          isArgument ? incoming.alsoFrom(Origins.of(new Origins.Argument(register))) : incoming;
    }
    return new MachineState(registers, new Long2ObjectOpenHashMap<>(4));
  }

  MachineState copy() {
    return new MachineState(registers.clone(), slots.clone());
  }

  Value get(long place) {
    if (place >= 0) {
      return registers[(int) place - Register.RAX];
    }
    return slots.containsKey(place) ? slots.get(place) : Value.unknown(-1, place);
  }

  void set(long place, Value value) {
    if (place >= 0) {
      registers[(int) place - Register.RAX] = value;
    } else if (slots.size() < MOST_SLOTS || slots.containsKey(place)) {
      slots.put(place, value);
    }
  }

  /** Notes that the zero flag is set. The flags' expression is what that flag describes. */
  void assumeZero() {
    if (!get(FLAGS).expression().isConstant()) {
      set(KNOWN_ZERO, new Value(get(FLAGS).expression(), Origins.NONE));
    }
  }

  static boolean isSlot(Expression address) {
    return address.isOnStack() && address.offset() < 0;
  }

  void forEachPlace(LongConsumer action) {
    for (int register = Register.RAX; register <= FLAGS; register++) {
      action.accept(register);
    }
    slots.keySet().forEach(action);
  }

  /** Takes in another path to the node. A slot that one path never wrote has the other's value. */
  void merge(MachineState other, int node) {
    other.forEachPlace(
        place -> {
          Value theirs = other.get(place);
          boolean isSet = place >= 0 || slots.containsKey(place);
          set(place, isSet ? get(place).merge(theirs, node, place) : theirs);
        });
  }
}

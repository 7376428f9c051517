package dev.deadheat.binary.elf;

import dev.deadheat.binary.elf.DwarfCursor.Unreadable;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.LongUnaryOperator;

/** Runs DWARF's call frame instructions, which say where a frame keeps its caller's registers. */
final class FrameRules {
  /** The index of the rule for the frame's own address, the CFA. */
  private static final int FRAME = CallFrames.REGISTERS;

  private static final int OP_DEREF = 0x06;
  private static final int OP_BREG0 = 0x70;

  /** A register's value, or the frame's address, plus an offset; or the word that lies there. */
  private record Rule(int base, long offset, boolean isLoaded) {}

  /** Gives 0, which as a return address ends the stack. */
  private static final Rule UNDEFINED = new Rule(-1, 0, false);

  private final Cie cie;
  private final Deque<Map<Integer, Rule>> remembered = new ArrayDeque<>();
  private Map<Integer, Rule> rules = new HashMap<>();
  private Map<Integer, Rule> initial = Map.of();
  private long location;

  FrameRules(Cie cie) {
    this.cie = cie;
  }

  /** Takes the CIE's instructions and then the FDE's, as far as this offset in the function. */
  void run(List<DwarfCursor> programs, long offset) throws Unreadable {
    for (DwarfCursor program : programs) {
      initial = Map.copyOf(rules);
      while (program.remaining() > 0 && location <= offset) {
        execute(program);
      }
    }
  }

  private void execute(DwarfCursor in) throws Unreadable {
    int code = in.nextByte();
    int operand = code & 0x3f;
    switch (code > 0x3f ? code & 0xc0 : code) {
      case 0x00 -> {}
      case 0x40 -> location += operand * cie.codeFactor();
      case 0x02, 0x03, 0x04 -> location += in.unsigned(1 << (code - 2)) * cie.codeFactor();
      case 0x80 -> rules.put(operand, saved(in.leb128(false)));
      case 0x05, 0x11 -> rules.put(register(in), saved(in.leb128(code == 0x11)));
      case 0xc0 -> restore(operand);
      case 0x06 -> restore(register(in));
      case 0x07 -> rules.put(register(in), UNDEFINED);
      case 0x08 -> rules.remove(register(in));
      case 0x09 -> rules.put(register(in), new Rule(register(in), 0, false));
      case 0x0a -> remembered.push(new HashMap<>(rules));
      case 0x0b -> rules = remembered.isEmpty() ? rules : remembered.pop();
      case 0x0c -> rules.put(FRAME, new Rule(register(in), in.leb128(false), false));
      case 0x12 ->
          rules.put(FRAME, new Rule(register(in), in.leb128(true) * cie.dataFactor(), false));
      case 0x0d -> rules.put(FRAME, new Rule(register(in), frame().offset(), false));
      case 0x0e -> rules.put(FRAME, new Rule(frame().base(), in.leb128(false), false));
      case 0x13 ->
          rules.put(FRAME, new Rule(frame().base(), in.leb128(true) * cie.dataFactor(), false));
      case 0x0f -> rules.put(FRAME, expression(in, false));
      case 0x10 -> rules.put(register(in), expression(in, true));
      case 0x2e -> in.leb128(false);
      default -> throw new Unreadable();
    }
  }

  /** Vector registers get numbers that nothing asks for, past that of the frame. */
  private static int register(DwarfCursor in) throws Unreadable {
    long number = in.leb128(false);
    return number >= 0 && number < FRAME ? (int) number : FRAME + 1;
  }

  private Rule saved(long factored) {
    return new Rule(FRAME, factored * cie.dataFactor(), true);
  }

  private Rule frame() {
    return rules.getOrDefault(FRAME, UNDEFINED);
  }

  private void restore(int register) {
    rules.compute(register, (_, _) -> initial.get(register));
  }

  /** Only the form that realigned stacks and signal frames use. A PLT's begins in the same way. */
  private static Rule expression(DwarfCursor in, boolean isAddress) throws Unreadable {
    DwarfCursor expression = in.block();
    int base = expression.nextByte() - OP_BREG0;
    if (base < 0 || base >= FRAME) {
      return UNDEFINED;
    }
    long offset = expression.leb128(true);
    return new Rule(
        base,
        offset,
        isAddress || (expression.remaining() == 1 && expression.nextByte() == OP_DEREF));
  }

  Optional<long[]> apply(long[] registers, LongUnaryOperator memory) {
    long[] known = Arrays.copyOf(registers, FRAME + 1);
    known[FRAME] = value(frame(), known, memory);
    long[] caller = registers.clone();
    caller[CallFrames.STACK_POINTER] = known[FRAME];
    caller[CallFrames.PC] = 0;
    rules.forEach(
        (register, rule) -> {
          if (register < FRAME) {
            caller[register] = value(rule, known, memory);
          }
        });
    return caller[CallFrames.PC] == 0 ? Optional.empty() : Optional.of(caller);
  }

  private static long value(Rule rule, long[] known, LongUnaryOperator memory) {
    if (rule.base() < 0 || rule.base() > FRAME) {
      return 0;
    }
    long sum = known[rule.base()] + rule.offset();
    return rule.isLoaded() ? memory.applyAsLong(sum) : sum;
  }
}

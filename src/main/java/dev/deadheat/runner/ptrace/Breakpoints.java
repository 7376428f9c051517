package dev.deadheat.runner.ptrace;

import static java.util.Objects.requireNonNull;

import dev.deadheat.model.BadInputException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * Sets the breakpoints of the thread that is about to run. The first four take its debug registers;
 * any others, or all if the machine has none or the user wants none used, are {@code int3} bytes.
 * Only one thread runs, so no other can pass such a byte while it is lifted.
 */
final class Breakpoints {
  static final int DEBUG_REGISTERS = 4;

  private static final String VARIABLE = "DEADHEAT_BREAKPOINTS";
  private static final int CONTROL_REGISTER = 7;
  private static final byte INT3 = (byte) 0xCC;

  private final Ptrace ptrace;
  private final AddressSpace space;
  private final Map<Long, Byte> originals = new HashMap<>();
  private final Set<Long> planted = new HashSet<>();
  private boolean hasDebugRegisters = !areSoftwareOnly();

  Breakpoints(Ptrace ptrace, AddressSpace space) {
    this.ptrace = ptrace;
    this.space = space;
  }

  /**
   * Whether the user has turned the debug registers off.
   *
   * @throws BadInputException if the variable has another value
   */
  private static boolean areSoftwareOnly() {
    String choice = System.getenv().getOrDefault(VARIABLE, "");
    return switch (choice) {
      case "", "hardware" -> false;
      case "software" -> true;
      default ->
          throw new BadInputException(
              VARIABLE + " is '" + choice + "'. Set it to hardware or software.");
    };
  }

  /**
   * Arms these addresses and no others.
   *
   * @return whether the breakpoint that the thread stands at was left out, so that it must be
   *     stepped over
   */
  boolean arm(Task task, List<Long> addresses) {
    Set<Long> wanted = new LinkedHashSet<>(addresses);
    boolean isAtHit = task.hitAt == task.registers.pc();
    boolean passesByItself =
        hasDebugRegisters
            && task.wasHardwareHit
            && wanted.stream().limit(DEBUG_REGISTERS).anyMatch(address -> address == task.hitAt);
    boolean mustStep = isAtHit && !passesByItself && wanted.remove(task.hitAt);
    if (hasDebugRegisters) {
      List<Long> first = wanted.stream().limit(DEBUG_REGISTERS).toList();
      hasDebugRegisters = load(task, first);
      if (!hasDebugRegisters) {
        ptrace.setDebugRegister(task.tid, CONTROL_REGISTER, 0);
      } else {
        first.forEach(wanted::remove);
      }
    }
    plant(wanted);
    return mustStep;
  }

  /** An address keeps its register, because each change is a system call. */
  private boolean load(Task task, List<Long> addresses) {
    long[] slots = task.debugRegisters;
    long before = control(slots);
    List<Long> homeless = new ArrayList<>(addresses);
    for (int slot = 0; slot < slots.length; slot++) {
      slots[slot] = homeless.remove(Long.valueOf(slots[slot])) ? slots[slot] : 0;
    }
    for (int slot = 0; slot < slots.length && !homeless.isEmpty(); slot++) {
      if (slots[slot] == 0) {
        slots[slot] = homeless.removeFirst();
        if (!ptrace.setDebugRegister(task.tid, slot, slots[slot])) {
          return false;
        }
      }
    }
    return control(slots) == before
        || ptrace.setDebugRegister(task.tid, CONTROL_REGISTER, control(slots));
  }

  /** The enabling bits alone: a type and a length of 0 mean execution. */
  private static long control(long[] slots) {
    long bits = 0;
    for (int slot = 0; slot < slots.length; slot++) {
      bits |= slots[slot] == 0 ? 0 : 1L << (2 * slot);
    }
    return bits;
  }

  private void plant(Set<Long> wanted) {
    for (long address : List.copyOf(planted)) {
      if (!wanted.contains(address)) {
        space.write(address, requireNonNull(originals.get(address)));
        planted.remove(address);
      }
    }
    for (long address : wanted) {
      byte[] original = planted.contains(address) ? new byte[0] : space.read(address, 1);
      if (original.length == 1 && space.write(address, INT3)) {
        originals.put(address, original[0]);
        planted.add(address);
      }
    }
  }

  /** Leaves the code as it is in the files. */
  void liftAll() {
    plant(Set.of());
  }

  /** A thread can be stopped between an {@code int3} and its signal, while the byte is lifted. */
  boolean wasPlanted(long address) {
    return originals.containsKey(address);
  }
}

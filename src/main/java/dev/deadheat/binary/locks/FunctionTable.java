package dev.deadheat.binary.locks;

import com.github.icedland.iced.x86.Instruction;
import dev.deadheat.binary.elf.UnwindTable.Entry;
import dev.deadheat.binary.x86.Disassembly;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.SequencedSet;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Turns the unwind table's entries into functions, in one sweep over the code. */
final class FunctionTable {
  /** An import never returns if at least one in this many of its calls ends a function. */
  private static final int CALLS_PER_FINAL_CALL = 10;

  /** What the sweep learns about one entry of the unwind table. */
  private static final class Part {
    final Entry entry;
    final Set<Long> callees = new LinkedHashSet<>();
    final SequencedSet<Part> enteredFrom = new LinkedHashSet<>();
    final Set<Part> entersMiddleOf = new HashSet<>();
    boolean isEnteredAtStart;
    boolean isEnteredConditionally;
    boolean hasAtomic;
    boolean hasReturn;

    Part(Entry entry) {
      this.entry = entry;
    }
  }

  private final Code code;
  private final NavigableMap<Long, Part> parts = new TreeMap<>();
  private final NavigableMap<Long, Function> functions = new TreeMap<>();
  private final Map<Long, Integer> calls = new HashMap<>();
  private final Map<Long, Integer> finalCalls = new HashMap<>();

  FunctionTable(Code code, List<Entry> entries) {
    this.code = code;
    long covered = Long.MIN_VALUE;
    for (Entry entry : entries) {
      // Only damaged tables overlap, and they would have the same code decoded many times.
      if (entry.start() >= covered) {
        parts.put(entry.start(), new Part(entry));
        covered = entry.end();
      }
    }
    parts.values().forEach(this::sweep);
    Map<Part, List<Part>> coldParts =
        parts.values().stream()
            .filter(this::isCold)
            .collect(Collectors.groupingBy(part -> part.enteredFrom.getFirst()));
    for (Part part : parts.values()) {
      if (!isCold(part)) {
        add(part, coldParts.getOrDefault(part, List.of()));
      }
    }
  }

  NavigableMap<Long, Function> byEntry() {
    return functions;
  }

  FlowGraph graphOf(Function function) {
    return new FlowGraphBuilder(code, this).build(function);
  }

  /** A compiler ends a function with a call only if it knows that the call does not return. */
  boolean neverReturns(long callee) {
    int last = finalCalls.getOrDefault(callee, 0);
    if (last == 0 || callee == Code.NO_TARGET) {
      return false;
    }
    Part part = parts.get(callee);
    return part == null
        ? last * CALLS_PER_FINAL_CALL >= calls.getOrDefault(callee, 0)
        : !part.hasReturn;
  }

  private void sweep(Part part) {
    for (Instruction instruction : code.decode(part.entry)) {
      part.hasAtomic |= Code.isAtomic(instruction);
      part.hasReturn |= Code.isReturn(instruction);
      if (Disassembly.isCall(instruction)) {
        long callee = code.target(instruction);
        part.callees.add(callee);
        calls.merge(callee, 1, Integer::sum);
        if (instruction.getNextIP() == part.entry.end()) {
          finalCalls.merge(callee, 1, Integer::sum);
        }
      } else if (Code.isJump(instruction)) {
        sweepJump(part, instruction);
      }
    }
  }

  private void sweepJump(Part from, Instruction jump) {
    long target = jump.getNearBranchTarget();
    if (from.entry.contains(target)) {
      return;
    }
    long callee = code.target(jump);
    from.callees.add(callee);
    Map.Entry<Long, Part> below = parts.floorEntry(target);
    if (callee == target && below != null && target < below.getValue().entry.end()) {
      Part to = below.getValue();
      to.enteredFrom.add(from);
      if (target == to.entry.start()) {
        to.isEnteredAtStart = true;
        to.isEnteredConditionally |= Code.isConditional(jump);
      } else {
        from.entersMiddleOf.add(to);
      }
    }
  }

  /** Whether the part belongs to the one function that jumps into it. */
  private boolean isCold(Part part) {
    if (calls.containsKey(part.entry.start()) || part.enteredFrom.size() != 1) {
      return false;
    }
    Part other = part.enteredFrom.getFirst();
    if (part.isEnteredAtStart) {
      return part.isEnteredConditionally
          || part.entersMiddleOf.contains(other)
          || other.entersMiddleOf.contains(part);
    }
    // A cold part jumps back into the middle of its function, which is not cold for that.
    return !other.isEnteredAtStart
        ? calls.containsKey(other.entry.start()) || part.entry.size() < other.entry.size()
        : !other.enteredFrom.contains(part);
  }

  private boolean isAtomicHook(long callee) {
    Hook hook = code.hook(callee);
    return hook != null && hook.isUpdate();
  }

  private void add(Part main, List<Part> cold) {
    List<Part> own = Stream.concat(Stream.of(main), cold.stream()).toList();
    Set<Long> callees = new LinkedHashSet<>();
    own.forEach(part -> callees.addAll(part.callees));
    boolean hasAtomic =
        own.stream().anyMatch(part -> part.hasAtomic)
            || callees.stream().anyMatch(this::isAtomicHook);
    List<Entry> entries = own.stream().map(part -> part.entry).toList();
    functions.put(main.entry.start(), new Function(entries, hasAtomic, callees));
  }
}

package dev.deadheat.binary.hookless;

import dev.deadheat.binary.elf.ElfFile;
import dev.deadheat.binary.elf.UnwindTable;
import dev.deadheat.binary.x86.Disassembly;
import dev.deadheat.model.probe.Probe;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Collectors;

/**
 * Marks each call of a module with compiled hooks that can be the first to enter the probe after
 * code with none. A mark too many only hides a race from some runs; one too few is a false alarm.
 */
public final class HooklessCode {
  /**
   * What the probe is told of a module.
   *
   * @param bySite by offset, as bits of the probe's {@code hookless_mark}
   * @param isPartlyHooked whether a call through a pointer may lead to code that synchronises
   *     unseen
   */
  public record Marks(SortedMap<Long, Integer> bySite, boolean isPartlyHooked) {}

  private final ElfFile file;
  private final Calls calls;
  private final NavigableMap<Long, FunctionScan> functions = new TreeMap<>();

  /** What a function may have done since its last hook when it returns. */
  private final Map<FunctionScan, Integer> atReturn = new HashMap<>();

  private final SortedMap<Long, Integer> marks = new TreeMap<>();

  private HooklessCode(ElfFile file, Imports imports) {
    this.file = file;
    Disassembly code = new Disassembly(file);
    calls = new Calls(code, imports);
    for (ElfFile.Range range : functionRanges()) {
      functions.put(range.address(), new FunctionScan(file, code, calls, imports, range));
    }
    summarise();
    functions.values().forEach(this::mark);
  }

  public static Marks of(ElfFile file, Imports imports) {
    HooklessCode code = new HooklessCode(file, imports);
    return new Marks(code.marks, code.hasHooklessFunctions());
  }

  /** The start-up code that every module has lies outside the unwind table. */
  private boolean hasHooklessFunctions() {
    return functions.values().stream()
        .filter(function -> (atReturn.getOrDefault(function, 0) & Probe.MARK_BARRIER) != 0)
        .anyMatch(
            function ->
                !function.hasHooks && file.unwindEntryAt(function.range.address()).isPresent());
  }

  /** Code that neither a symbol nor an unwind entry covers counts as a function too. */
  private List<ElfFile.Range> functionRanges() {
    TreeSet<Long> bounds = new TreeSet<>();
    file.unwindEntries().forEach(entry -> bounds.addAll(List.of(entry.start(), entry.end())));
    file.functions().forEach(symbol -> bounds.add(symbol.address()));
    List<ElfFile.Range> ranges = new ArrayList<>();
    for (ElfFile.Segment segment : file.codeSegments()) {
      ElfFile.Range text = segment.inFile();
      long start = text.address();
      long end = start + text.size();
      bounds.add(end);
      for (long next : bounds.subSet(start, false, end, true)) {
        ranges.add(new ElfFile.Range(start, next - start));
        start = next;
      }
    }
    // Its calls count as those of what its stubs lead to.
    file.section(".plt")
        .ifPresent(stubs -> ranges.removeIf(range -> stubs.contains(range.address())));
    return ranges;
  }

  private void summarise() {
    Map<FunctionScan, List<FunctionScan>> callers = new HashMap<>();
    for (FunctionScan function : functions.values()) {
      if (function.hasExitHook) {
        continue;
      }
      function.effects.forEach(effect -> atReturn.merge(function, effect.mark(), (a, b) -> a | b));
      for (FunctionScan.Link link : function.links) {
        Map.Entry<Long, FunctionScan> callee = functions.floorEntry(link.target());
        if (callee != null) {
          callers.computeIfAbsent(callee.getValue(), _ -> new ArrayList<>()).add(function);
        }
      }
    }
    for (Deque<FunctionScan> changed = new ArrayDeque<>(atReturn.keySet()); !changed.isEmpty(); ) {
      FunctionScan callee = changed.remove();
      int mark = atReturn.getOrDefault(callee, 0);
      for (FunctionScan caller : callers.getOrDefault(callee, List.of())) {
        if ((mark & ~atReturn.getOrDefault(caller, 0)) != 0) {
          atReturn.merge(caller, mark, (a, b) -> a | b);
          changed.add(caller);
        }
      }
    }
  }

  private int markOf(FunctionScan.Link link) {
    Map.Entry<Long, FunctionScan> callee = functions.floorEntry(link.target());
    return callee == null ? Probe.MARK_BARRIER : atReturn.getOrDefault(callee.getValue(), 0);
  }

  private void mark(FunctionScan function) {
    if (!function.hasHooks) {
      int mark = atReturn.getOrDefault(function, 0);
      markAllCalls(function, mark);
      // It may be the cold part of a function with hooks.
      function.links.stream()
          .filter(link -> mark != 0 && !link.isCall() && !functions.containsKey(link.target()))
          .forEach(link -> markFrom(link.target(), mark, function));
      return;
    }
    List<FunctionScan.Effect> effects = new ArrayList<>(function.effects);
    function.links.stream()
        .filter(link -> link.isCall() && markOf(link) != 0)
        .forEach(link -> effects.add(new FunctionScan.Effect(link.next(), markOf(link), true)));
    Set<Long> unknownCalls =
        effects.stream()
            .filter(effect -> (effect.mark() & Probe.MARK_UNKNOWN_CALL) != 0)
            .map(FunctionScan.Effect::next)
            .collect(Collectors.toSet());
    int ofCalls = 0;
    for (FunctionScan.Effect effect : effects) {
      List<Long> reached = markFrom(effect.next(), effect.mark(), function);
      if (unknownCalls.contains(effect.next()) && Collections.disjoint(reached, unknownCalls)) {
        add(effect.next(), Probe.MARK_LAST_CALL);
      }
      ofCalls |= effect.isCall() ? effect.mark() : 0;
    }
    for (long pad : ofCalls == 0 ? List.<Long>of() : landingPadsOf(function)) {
      markFrom(pad, ofCalls, function);
    }
  }

  private List<Long> landingPadsOf(FunctionScan function) {
    return file.unwindEntryAt(function.range.address())
        .map(UnwindTable.Entry::landingPads)
        .orElse(List.of());
  }

  /** Returns the return addresses of the calls that it has marked. */
  private List<Long> markFrom(long address, int mark, FunctionScan function) {
    List<Long> reached = new ArrayList<>();
    boolean isWhole =
        calls.walk(
            address,
            next -> {
              if (!Disassembly.isCall(next)) {
                return true;
              }
              reached.add(next.getNextIP());
              return !calls.calleeOf(next).looksForMark();
            });
    reached.forEach(call -> add(call, mark));
    if (!isWhole) {
      markAllCalls(function, mark);
    }
    return reached;
  }

  private void markAllCalls(FunctionScan function, int mark) {
    function.returnAddresses.forEach(call -> add(call, mark));
  }

  /** A call's site is its last byte. */
  private void add(long returnAddress, int mark) {
    if (mark != 0) {
      marks.merge(returnAddress - 1, mark, (a, b) -> a | b);
    }
  }
}

package dev.deadheat.binary.locks;

import com.github.icedland.iced.x86.Instruction;
import dev.deadheat.binary.elf.ElfFile;
import dev.deadheat.binary.elf.ElfFile.Range;
import dev.deadheat.binary.elf.UnwindTable.Entry;
import dev.deadheat.binary.x86.Disassembly;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.NavigableSet;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Stream;

/**
 * Cuts into functions the code that the unwind table leaves out, as it does all of musl's. A
 * function begins where a call leads, and wherever neither execution nor a near jump crosses over.
 */
final class UndescribedCode {
  /** Smaller gaps are only alignment. */
  private static final int SMALLEST_GAP = 64;

  /** A jump that goes further leads to a cold part or to another function. */
  private static final int LONGEST_BRANCH = 4096;

  private static final int FUNCTION_ALIGNMENT = 16;

  private final Code code;
  private final Set<Long> called = new HashSet<>();

  /** For each place that could begin a function, where the code before it ends, less padding. */
  private final NavigableMap<Long, Long> endBefore = new TreeMap<>();

  /** For each such place that follows a direct jump, that jump's target. */
  private final Map<Long, Long> jumpBefore = new HashMap<>();

  private final NavigableSet<Long> crossed = new TreeSet<>();
  private final NavigableSet<Long> invalid = new TreeSet<>();

  private UndescribedCode(Code code) {
    this.code = code;
  }

  /** The described entries and the guessed ones, sorted by start. */
  static List<Entry> withUnwindEntries(ElfFile file, Code code) {
    List<Entry> described = file.unwindEntries();
    List<Entry> all = new ArrayList<>(described);
    Range text = text(file);
    long from = text.address();
    long end = from + text.size();
    for (Entry next :
        Stream.concat(described.stream(), Stream.of(new Entry(end, end, List.of()))).toList()) {
      long to = Math.min(next.start(), end);
      if (to > from && to - from >= SMALLEST_GAP) {
        all.addAll(new UndescribedCode(code).cut(from, to));
      }
      from = Math.max(from, next.end());
    }
    all.sort(Comparator.comparingLong(Entry::start));
    return all;
  }

  private static Range text(ElfFile file) {
    Optional<Range> section = file.section(".text");
    Range segment =
        file.codeSegments().stream()
            .map(ElfFile.Segment::inFile)
            .filter(each -> section.isEmpty() || each.contains(section.get().address()))
            .findFirst()
            .orElse(new Range(0, 0));
    return section
        .filter(text -> segment.contains(text.address() + text.size() - 1))
        .orElse(segment);
  }

  private List<Entry> cut(long from, long to) {
    sweep(from, to);
    List<Entry> entries = new ArrayList<>();
    long start = endBefore.firstKey();
    for (Map.Entry<Long, Long> place : endBefore.tailMap(start, false).entrySet()) {
      if (called.contains(place.getKey()) || !crossed.contains(place.getKey())) {
        // What does not decode is data, such as a cipher's tables.
        if (invalid.subSet(start, place.getKey()).isEmpty()) {
          entries.add(new Entry(start, place.getValue(), List.of()));
        }
        start = place.getKey();
      }
    }
    return entries;
  }

  /** An unconditional jump to an aligned address may be a tail call. */
  private static boolean staysInFunction(Instruction jump) {
    long target = jump.getNearBranchTarget();
    return Code.isJump(jump)
        && Code.isDirect(jump)
        && Math.abs(target - jump.getIP()) <= LONGEST_BRANCH
        && (Code.isConditional(jump)
            || target == jump.getNextIP()
            || target % FUNCTION_ALIGNMENT != 0);
  }

  private boolean jumpsInto(Range span) {
    Long target = jumpBefore.get(span.address());
    return target != null && target > span.address() && target <= span.address() + span.size();
  }

  private void sweep(long from, long to) {
    List<Range> spans = new ArrayList<>();
    Set<Long> tailCalled = new HashSet<>();
    List<Long> paddedAfterCall = new ArrayList<>();
    long lastEnd = from;
    long lastJump = Code.NO_TARGET;
    boolean isReached = false;
    boolean followsCall = false;
    for (Instruction instruction : code.between(from, to)) {
      if (Disassembly.isPadding(instruction)) {
        continue;
      }
      long here = instruction.getIP();
      if (!isReached || followsCall) {
        endBefore.put(here, lastEnd);
        jumpBefore.put(here, lastJump);
      }
      // Only a call to this place, or a tail call behind padding, can show that the call before it
      // never returns.
      if (followsCall) {
        (here == lastEnd ? crossed : paddedAfterCall).add(here);
      }
      long target = instruction.getNearBranchTarget();
      if (instruction.isInvalid()) {
        invalid.add(here);
      } else if (Disassembly.isCall(instruction)) {
        called.add(target);
      } else if (staysInFunction(instruction)) {
        spans.add(new Range(Math.min(here, target), Math.abs(target - here)));
      } else if (Code.isJump(instruction)) {
        tailCalled.add(target);
      }
      isReached = Code.fallsThrough(instruction);
      followsCall = Disassembly.isCall(instruction);
      lastJump = Code.isJump(instruction) ? target : Code.NO_TARGET;
      lastEnd = instruction.getNextIP();
    }
    paddedAfterCall.stream().filter(place -> !tailCalled.contains(place)).forEach(crossed::add);
    for (Range span : spans) {
      Set<Long> places =
          endBefore.subMap(span.address(), false, span.address() + span.size(), true).keySet();
      if (places.stream().noneMatch(called::contains)) {
        crossed.addAll(places);
      }
      // A loop that is entered at its test begins right after a jump into it.
      if (jumpsInto(span)) {
        crossed.add(span.address());
      }
    }
    endBefore.put(to, lastEnd);
    crossed.remove(to);
  }
}

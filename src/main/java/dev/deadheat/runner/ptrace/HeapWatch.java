package dev.deadheat.runner.ptrace;

import dev.deadheat.binary.Modules;
import dev.deadheat.model.finding.Effect;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;

/**
 * Follows the allocator's calls from outside, so that an access can be told to land in a freed
 * block or past the end of one. Memory that has been handed out again counts as alive.
 */
final class HeapWatch {
  /** The probe's red zones catch an overflow that begins this close behind a block. */
  private static final int REACH = 64;

  private static final List<String> FUNCTIONS =
      List.of("malloc", "free", "calloc", "realloc", "memalign", "aligned_alloc", "posix_memalign");

  private record Block(long size, boolean isFreed) {}

  private record Call(String function, Registers registers, long returnAddress) {}

  private final Modules files;
  private final AddressSpace space;
  private final Map<Long, String> entries = new LinkedHashMap<>();
  private final Map<Task, Call> calls = new HashMap<>();
  private final TreeMap<Long, Block> blocks = new TreeMap<>();

  HeapWatch(Modules files, AddressSpace space) {
    this.files = files;
    this.space = space;
  }

  void modulesChanged() {
    entries.clear();
    for (AddressSpace.Module module : space.modules()) {
      Map<String, Long> exports = files.of(module.path()).orElseThrow().exportsAmong(FUNCTIONS);
      for (String function : FUNCTIONS) {
        Long offset = exports.get(function);
        if (offset != null) {
          entries.put(module.base() + offset, function);
        }
      }
    }
  }

  /** The allocator's calls of itself are not followed. */
  Collection<Long> addressesFor(Task task) {
    Call call = calls.get(task);
    return call == null ? entries.keySet() : List.of(call.returnAddress());
  }

  /** Takes any breakpoint's hit. Describes a second free, if this is one. */
  Optional<String> hit(Task task) {
    Registers registers = task.registers;
    Call call = calls.get(task);
    if (call != null && registers.pc() == call.returnAddress()) {
      calls.remove(task);
      returned(call, registers.get(Registers.Name.RAX));
      return Optional.empty();
    }
    String function = call == null ? entries.get(registers.pc()) : null;
    if (function == null) {
      return Optional.empty();
    }
    long returnAddress = space.word(registers.stackPointer());
    calls.put(task, new Call(function, registers, returnAddress));
    Block block =
        function.equals("free") || function.equals("realloc")
            ? blocks.get(registers.argument(0))
            : null;
    if (block != null) {
      blocks.put(registers.argument(0), new Block(block.size(), true));
    }
    // When a thread ends, glibc frees the blocks in its cache once more.
    boolean isAllocatorsOwn = space.moduleAt(returnAddress).equals(space.moduleAt(registers.pc()));
    return block != null && block.isFreed() && !isAllocatorsOwn
        ? Optional.of("frees a block of %d bytes that is already free".formatted(block.size()))
        : Optional.empty();
  }

  private void returned(Call call, long result) {
    long first = call.registers().argument(0);
    long second = call.registers().argument(1);
    switch (call.function()) {
      case "malloc" -> add(result, first);
      case "calloc" -> add(result, first * second);
      case "posix_memalign" ->
          add((int) result == 0 ? space.word(first) : 0, call.registers().argument(2));
      case "realloc" -> {
        Block old = blocks.get(first);
        if (result == 0 && second != 0 && old != null) {
          add(first, old.size());
        }
        add(result, second);
      }
      case "free" -> {}
      default -> add(result, second);
    }
  }

  private void add(long start, long size) {
    if (start == 0) {
      return;
    }
    Map.Entry<Long, Block> below = blocks.lowerEntry(start);
    if (below != null && below.getKey() + below.getValue().size() > start) {
      blocks.remove(below.getKey());
    }
    blocks.subMap(start, start + Math.max(1, size)).clear();
    blocks.put(start, new Block(size, false));
  }

  /** Describes the fault of this kind that the access would be, if any. */
  Optional<String> fault(PendingAccess touch, Effect effect) {
    Map.Entry<Long, Block> nearest = blocks.floorEntry(touch.address());
    if (nearest == null || touch.size() == 0) {
      return Optional.empty();
    }
    Block block = nearest.getValue();
    long offset = touch.address() - nearest.getKey();
    boolean isFault =
        effect == Effect.HEAP_OVERFLOW
            ? !block.isFreed()
                && offset + touch.size() > block.size()
                && offset < block.size() + REACH
            : block.isFreed() && offset < block.size();
    return isFault
        ? Optional.of(
            "%s bytes %d to %d of a %sblock of %d bytes"
                .formatted(
                    touch.isWrite() ? "writes" : "reads",
                    offset,
                    offset + touch.size() - 1,
                    block.isFreed() ? "freed " : "",
                    block.size()))
        : Optional.empty();
  }
}

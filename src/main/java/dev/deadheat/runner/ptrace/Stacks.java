package dev.deadheat.runner.ptrace;

import dev.deadheat.binary.Modules;
import dev.deadheat.binary.elf.CallFrames;
import dev.deadheat.model.plan.Site;
import dev.deadheat.model.plan.ThreadName;
import dev.deadheat.model.run.ThreadStack;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** Unwinds stopped threads. */
record Stacks(Modules files, AddressSpace space) {
  private static final int MOST_FRAMES = 64;

  /** A thread in a system call has the stack with which it entered. */
  ThreadStack of(Task task) {
    List<Site> sites = new ArrayList<>();
    long[] registers = task.registers.inDwarfOrder();
    long address = registers[CallFrames.PC] - (task.call == null ? 0 : 1);
    while (sites.size() < MOST_FRAMES) {
      Site site = space.siteOf(address);
      sites.add(site);
      Optional<long[]> caller = callerOf(site, registers, sites.size() == 1);
      if (caller.isEmpty()) {
        break;
      }
      registers = caller.get();
      address = registers[CallFrames.PC] - 1;
    }
    return new ThreadStack(
        task.number, task.name == null ? new ThreadName("runtime") : task.name, sites);
  }

  private Optional<long[]> callerOf(Site site, long[] registers, boolean isInnermost) {
    if (site.isInFile()) {
      return files
          .of(site.module())
          .flatMap(file -> new CallFrames(file).caller(site.offset(), registers, space::word));
    }
    // After a call through a bad pointer, the return address is on top of the stack.
    long[] caller = registers.clone();
    caller[CallFrames.PC] = space.word(registers[CallFrames.STACK_POINTER]);
    caller[CallFrames.STACK_POINTER] += Long.BYTES;
    return isInnermost && space.moduleAt(caller[CallFrames.PC]).isPresent()
        ? Optional.of(caller)
        : Optional.empty();
  }
}

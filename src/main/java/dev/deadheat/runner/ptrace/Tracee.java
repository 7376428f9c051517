package dev.deadheat.runner.ptrace;

import dev.deadheat.binary.Modules;
import dev.deadheat.model.plan.ThreadName;
import java.io.IOException;
import java.util.Arrays;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The process that runs the program: its threads, and how each is resumed and why it stopped. */
final class Tracee implements AutoCloseable {
  static final int SYSTEM_CALL_STOP = Ptrace.SIGTRAP | 0x80;
  private static final int TRAP_HWBKPT = 4;
  private static final int SI_KERNEL = 0x80;
  private static final byte[] SYSCALL_INSTRUCTION = {0x0F, 0x05};

  final int pid;
  final AddressSpace space;
  final Breakpoints breakpoints;

  private final Ptrace ptrace;
  private final Map<Integer, Task> tasks = new LinkedHashMap<>();
  private int created;
  private int runtimeThreadsToCome;

  /** Takes a process that has stopped in its exec, or at its birth. */
  Tracee(Ptrace ptrace, int pid, ThreadName name, Modules files, int runtimeThreads)
      throws IOException {
    this.ptrace = ptrace;
    this.pid = pid;
    runtimeThreadsToCome = runtimeThreads;
    space = new AddressSpace(pid, files);
    breakpoints = new Breakpoints(ptrace, space);
    Task main = new Task(pid, created++, name);
    tasks.put(pid, main);
    pause(main);
    main.call = name.equals(name.program()) ? SystemCall.of(main.registers) : null;
  }

  /** The live ones, in order of creation. */
  Collection<Task> tasks() {
    return tasks.values();
  }

  @Nullable Task task(int tid) {
    return tasks.get(tid);
  }

  void adopt(int tid, Task creator) {
    ThreadName parent = creator.name;
    boolean isOfRuntime = runtimeThreadsToCome > 0;
    runtimeThreadsToCome = 0;
    tasks.put(
        tid,
        parent == null || isOfRuntime
            ? new Task(tid, -1, null)
            : new Task(tid, created++, parent.child(++creator.children)));
  }

  /**
   * Lets a stopped thread go on, to its next system call at most.
   *
   * @param wantsStep whether it should stop after one instruction
   */
  void resume(Task task, List<Long> breakAt, boolean wantsStep) {
    Ptrace.Resumption how = Ptrace.Resumption.TO_SYSTEM_CALL;
    if (task.call != null) {
      task.state = Task.State.IN_KERNEL;
    } else {
      task.state = Task.State.RUNNING;
      task.isStepping = breakpoints.arm(task, breakAt) || wantsStep;
      // A single step would hide a system call, and with it that the thread may sleep.
      if (task.isStepping && !isBeforeSystemCall(task)) {
        how = Ptrace.Resumption.ONE_INSTRUCTION;
      }
      task.isLeavingHit = !task.isStepping && task.hitAt == task.registers.pc();
    }
    ptrace.resume(task.tid, how, task.signal);
    task.signal = 0;
  }

  private boolean isBeforeSystemCall(Task task) {
    boolean isRestarted =
        SystemCall.isRestarted(task.registers.get(Registers.Name.RAX))
            && task.registers.get(Registers.Name.SYSTEM_CALL) >= 0;
    return isRestarted || Arrays.equals(space.read(task.registers.pc(), 2), SYSCALL_INSTRUCTION);
  }

  Event ended(Task task) {
    tasks.remove(task.tid);
    task.state = Task.State.GONE;
    return new Event(Event.Kind.GONE, task);
  }

  /** Notes a stop that is no signal's, such as that of a new or an interrupted thread. */
  Event pause(Task task) {
    task.state = Task.State.STOPPED;
    task.registers = ptrace.registers(task.tid);
    if (task.isLeavingHit && task.registers.pc() != task.hitAt) {
      task.hitAt = 0;
    }
    task.isLeavingHit = false;
    return new Event(Event.Kind.PAUSED, task);
  }

  Event stopped(Task task, int signal) {
    pause(task);
    if (signal == SYSTEM_CALL_STOP) {
      return new Event(crossKernelBoundary(task), task);
    }
    int code = signal == Ptrace.SIGTRAP ? ptrace.signalCode(task.tid) : 0;
    long pc = task.registers.pc();
    if (code == TRAP_HWBKPT || (code == SI_KERNEL && breakpoints.wasPlanted(pc - 1))) {
      return hit(task, code == TRAP_HWBKPT);
    }
    if (task.isStepping && code > 0 && code != SI_KERNEL) {
      task.isStepping = false;
      // A string instruction stops after each repetition.
      task.hitAt = pc == task.hitAt || task.isInterruptedAtHit ? task.hitAt : 0;
      task.wasHardwareHit = false;
      return new Event(Event.Kind.STEPPED, task);
    }
    task.signal = signal;
    task.isInterruptedAtHit = task.isStepping && pc == task.hitAt;
    return new Event(Event.Kind.SIGNALLED, task);
  }

  private Event.Kind crossKernelBoundary(Task task) {
    if (task.call == null) {
      task.call = SystemCall.of(task.registers);
      task.hitAt = task.isStepping ? 0 : task.hitAt;
      return Event.Kind.ENTERING;
    }
    task.lastCall = task.call;
    task.call = null;
    return Event.Kind.RETURNED;
  }

  private Event hit(Task task, boolean isHardware) {
    if (!isHardware) {
      task.registers.set(Registers.Name.RIP, task.registers.pc() - 1);
      ptrace.setRegisters(task.tid, task.registers);
    }
    // A signal's handler ran before the instruction, and has now returned to it.
    boolean isRepeat = task.isInterruptedAtHit && task.hitAt == task.registers.pc();
    task.isInterruptedAtHit = false;
    task.hitAt = task.registers.pc();
    task.wasHardwareHit = isHardware;
    task.isStepping = false;
    return new Event(isRepeat ? Event.Kind.PAUSED : Event.Kind.HIT, task);
  }

  @Override
  public void close() {
    space.close();
  }
}

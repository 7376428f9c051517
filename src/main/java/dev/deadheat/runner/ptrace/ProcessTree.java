package dev.deadheat.runner.ptrace;

import static java.util.Objects.requireNonNull;

import dev.deadheat.binary.Modules;
import dev.deadheat.binary.elf.Sanitizers;
import dev.deadheat.model.plan.NativePlan;
import dev.deadheat.model.plan.ThreadName;
import dev.deadheat.os.Proc;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Every process of one run. The one that executes the program is the tracee, until it forks the
 * child that the order lies in. If that lies in a program which the run executes later, each
 * execution is the tracee in turn. The others, such as a wrapper script, run freely. They are
 * attached all the same, so that they die with Deadheat.
 */
final class ProcessTree implements AutoCloseable {
  private static final int EVENT_FORK = 1;
  private static final int EVENT_CLONE = 3;
  private static final int EVENT_EXEC = 4;
  private static final long TICK = 1_000_000;

  private final Ptrace ptrace;
  private final Modules files;
  private final String program;
  private final ThreadName wanted;
  private final int runtimeThreads;
  private final int root;
  private final Set<Integer> others = new HashSet<>();

  /** A new thread can stop before its creator reports it. */
  private final Map<Integer, Ptrace.Report> unclaimed = new HashMap<>();

  private final Deque<Ptrace.Report> claimed = new ArrayDeque<>();

  /** Threads of earlier tracees, whose breakpoints and system calls may still stop them. */
  private final Set<Integer> released = new HashSet<>();

  /** Forked children that become the tracee at their first stop. */
  private final Map<Integer, ThreadName> nextTracees = new HashMap<>();

  private @Nullable Tracee tracee;
  private int programPid;
  private int client;
  private @Nullable Integer clientStatus;
  private @Nullable Integer status;

  ProcessTree(Ptrace ptrace, Modules files, ProcessBuilder command, NativePlan plan) {
    this.ptrace = ptrace;
    this.files = files;
    program = plan.program();
    wanted = plan.process();
    runtimeThreads = files.of(program).filter(Sanitizers::hasThreadSanitizer).isPresent() ? 1 : 0;
    root = Spawn.traced(ptrace, command);
    others.add(root);
  }

  /** Null before the program is executed, and after it has executed another. */
  @Nullable Tracee tracee() {
    return tracee == null || (wanted.isInChild() && tracee.tasks().isEmpty()) ? null : tracee;
  }

  void startClient(ProcessBuilder command) {
    client = Spawn.traced(ptrace, command);
    others.add(client);
  }

  /** The wait status of the client, once it has ended. */
  @Nullable Integer clientStatus() {
    return clientStatus;
  }

  boolean hasRunProgram() {
    return programPid != 0;
  }

  /** The wait status of the program's process, or of the command if that never ran the program. */
  @Nullable Integer status() {
    boolean isChildAlive = !nextTracees.isEmpty() || (tracee != null && !tracee.tasks().isEmpty());
    return wanted.isInChild() && isChildAlive ? null : status;
  }

  /** Whether the program has children that may yet wake it. */
  boolean hasHelpers() {
    return others.size() > (root == programPid ? 0 : 1);
  }

  /** Null if no thread of the tracee has stopped within about this long. */
  @Nullable Event next(long nanos) throws IOException {
    Ptrace.Report report = claimed.isEmpty() ? ptrace.await(nanos) : claimed.remove();
    for (; report != null; report = claimed.isEmpty() ? ptrace.await(0) : claimed.remove()) {
      Event event = take(report);
      if (event != null) {
        return event;
      }
    }
    return null;
  }

  private @Nullable Event take(Ptrace.Report report) throws IOException {
    int tid = report.tid();
    Tracee known = tracee;
    if (!report.isStop()) {
      noteEnd(report);
    } else if (report.event() == EVENT_EXEC) {
      return executed(tid);
    } else if (nextTracees.containsKey(tid)) {
      return takeAsTracee(tid, nextTracees.remove(tid));
    }
    Task task = known == null ? null : known.task(tid);
    if (known == null || task == null) {
      passOn(report);
      return null;
    }
    if (!report.isStop()) {
      return known.ended(task);
    }
    if (isBirth(report)) {
      int child = ptrace.otherThread(tid);
      if (Proc.hasThread(known.pid, child)) {
        known.adopt(child, task);
        claim(child);
      } else {
        if (report.event() == EVENT_FORK && task.name != null) {
          ThreadName name = task.name.child(ThreadName.FORKED_RANK + ++task.forks);
          if (wanted.isFrom(name)) {
            nextTracees.put(child, name);
          }
        }
        admit(child);
      }
    }
    return report.event() == 0 ? known.stopped(task, report.stopSignal()) : known.pause(task);
  }

  private void noteEnd(Ptrace.Report report) {
    others.remove(report.tid());
    unclaimed.remove(report.tid());
    nextTracees.remove(report.tid());
    if (report.tid() == client && clientStatus == null) {
      clientStatus = report.status();
    }
    if (report.tid() == (programPid == 0 || wanted.isInChild() ? root : programPid)
        && status == null) {
      status = report.status();
    }
  }

  private static boolean isBirth(Ptrace.Report report) {
    return report.event() >= EVENT_FORK && report.event() <= EVENT_CLONE;
  }

  private void admit(int tid) {
    if (tid != 0) {
      others.add(tid);
      claim(tid);
    }
  }

  private void claim(int tid) {
    Ptrace.Report early = unclaimed.remove(tid);
    if (early != null) {
      claimed.add(early);
    }
  }

  private void passOn(Ptrace.Report report) {
    if (!report.isStop()) {
      return;
    }
    if (!others.contains(report.tid())) {
      unclaimed.put(report.tid(), report);
      return;
    }
    if (isBirth(report)) {
      admit(ptrace.otherThread(report.tid()));
    }
    boolean isSignal =
        report.event() == 0
            && report.stopSignal() != Tracee.SYSTEM_CALL_STOP
            && !(report.stopSignal() == Ptrace.SIGTRAP && released.contains(report.tid()));
    ptrace.resume(report.tid(), Ptrace.Resumption.FREELY, isSignal ? report.stopSignal() : 0);
  }

  private @Nullable Event executed(int pid) throws IOException {
    others.remove(ptrace.otherThread(pid));
    if (tracee != null && tracee.pid == pid) {
      tracee.close();
      tracee = null;
    }
    if ((tracee == null || wanted.program().isInChild())
        && status == null
        && Proc.program(pid).equals(program)) {
      return takeAsTracee(pid, wanted.program());
    }
    others.add(pid);
    ptrace.resume(pid, Ptrace.Resumption.FREELY, 0);
    return null;
  }

  private Event takeAsTracee(int pid, ThreadName name) throws IOException {
    if (tracee != null) {
      release(tracee);
    }
    // Should this throw, closing must still find the process.
    others.add(pid);
    tracee = new Tracee(ptrace, pid, name, files, runtimeThreads);
    others.remove(pid);
    programPid = pid;
    return new Event(Event.Kind.STARTED, requireNonNull(tracee.task(pid)));
  }

  private void release(Tracee old) {
    old.breakpoints.liftAll();
    for (Task task : old.tasks()) {
      others.add(task.tid);
      released.add(task.tid);
      if (task.state == Task.State.STOPPED) {
        ptrace.resume(task.tid, Ptrace.Resumption.FREELY, task.signal);
      }
    }
    old.close();
  }

  /** Ends the program, and gives a wrapper this long to clean up after it. */
  void finish(Duration grace) throws IOException {
    if (programPid != 0 && status() == null && !hasProgramEnded()) {
      ptrace.kill(programPid);
    }
    long deadline = System.nanoTime() + grace.toNanos();
    while (root != programPid && others.contains(root) && System.nanoTime() < deadline) {
      next(TICK);
    }
  }

  private boolean hasProgramEnded() {
    return !others.contains(programPid) && (tracee == null || tracee.tasks().isEmpty());
  }

  /** Returns once every process has gone. An id is never reused before it is waited for. */
  @Override
  public void close() {
    if (tracee != null) {
      tracee.tasks().forEach(task -> ptrace.kill(task.tid));
      tracee.close();
    }
    others.forEach(ptrace::kill);
    unclaimed.keySet().forEach(ptrace::kill);
    for (Ptrace.Report report = ptrace.await(0);
        ptrace.hasChildren();
        report = ptrace.await(TICK)) {
      if (report != null && report.isStop()) {
        ptrace.kill(report.tid());
      }
    }
  }
}

package dev.deadheat.target.ptrace;

import static java.util.Objects.requireNonNull;

import dev.deadheat.binary.Modules;
import dev.deadheat.model.NativePlan;
import dev.deadheat.model.ThreadName;
import dev.deadheat.target.Proc;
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
 * Every process of one run. The one that executes the program is the subject, until it forks the
 * child that the order lies in. If that lies in a program which the run executes later, each
 * execution is the subject in turn. The others, such as a wrapper script, run freely. They are
 * traced all the same, so that they die with Deadheat.
 */
final class Family implements AutoCloseable {
  private static final int EVENT_FORK = 1;
  private static final int EVENT_CLONE = 3;
  private static final int EVENT_EXEC = 4;
  private static final long TICK = 1_000_000;

  private final Kernel kernel;
  private final Modules files;
  private final String program;
  private final ThreadName wanted;
  private final int runtimeThreads;
  private final int root;
  private final Set<Integer> others = new HashSet<>();

  /** A new thread can stop before its creator reports it. */
  private final Map<Integer, Kernel.Report> unclaimed = new HashMap<>();

  private final Deque<Kernel.Report> claimed = new ArrayDeque<>();

  /** Threads of earlier subjects, whose breakpoints and system calls may still stop them. */
  private final Set<Integer> released = new HashSet<>();

  /** Forked children that become the subject at their first stop. */
  private final Map<Integer, ThreadName> heirs = new HashMap<>();

  private @Nullable Subject subject;
  private int programPid;
  private int client;
  private @Nullable Integer clientStatus;
  private @Nullable Integer status;

  Family(
      Kernel kernel, Modules files, ProcessBuilder command, NativePlan plan, int runtimeThreads) {
    this.kernel = kernel;
    this.files = files;
    program = plan.program();
    wanted = plan.process();
    this.runtimeThreads = runtimeThreads;
    root = Spawn.traced(kernel, command);
    others.add(root);
  }

  /** Null before the program is executed, and after it has executed another. */
  @Nullable Subject subject() {
    return subject == null || (wanted.isInChild() && subject.tasks().isEmpty()) ? null : subject;
  }

  void startClient(ProcessBuilder command) {
    client = Spawn.traced(kernel, command);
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
    boolean isChildAlive = !heirs.isEmpty() || (subject != null && !subject.tasks().isEmpty());
    return wanted.isInChild() && isChildAlive ? null : status;
  }

  /** Whether the program has children that may yet wake it. */
  boolean hasHelpers() {
    return others.size() > (root == programPid ? 0 : 1);
  }

  /** Null if no thread of the subject has stopped within about this long. */
  @Nullable Event next(long nanos) throws IOException {
    Kernel.Report report = claimed.isEmpty() ? kernel.await(nanos) : claimed.remove();
    for (; report != null; report = claimed.isEmpty() ? kernel.await(0) : claimed.remove()) {
      Event event = take(report);
      if (event != null) {
        return event;
      }
    }
    return null;
  }

  private @Nullable Event take(Kernel.Report report) throws IOException {
    int tid = report.tid();
    Subject known = subject;
    if (!report.isStop()) {
      noteEnd(report);
    } else if (report.event() == EVENT_EXEC) {
      return executed(tid);
    } else if (heirs.containsKey(tid)) {
      return takeAsSubject(tid, heirs.remove(tid));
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
      int child = kernel.otherThread(tid);
      if (Proc.hasThread(known.pid, child)) {
        known.adopt(child, task);
        claim(child);
      } else {
        if (report.event() == EVENT_FORK && task.name != null) {
          ThreadName name = task.name.child(ThreadName.FORKED_RANK + ++task.forks);
          if (wanted.isFrom(name)) {
            heirs.put(child, name);
          }
        }
        admit(child);
      }
    }
    return report.event() == 0 ? known.stopped(task, report.stopSignal()) : known.pause(task);
  }

  private void noteEnd(Kernel.Report report) {
    others.remove(report.tid());
    unclaimed.remove(report.tid());
    heirs.remove(report.tid());
    if (report.tid() == client && clientStatus == null) {
      clientStatus = report.status();
    }
    if (report.tid() == (programPid == 0 || wanted.isInChild() ? root : programPid)
        && status == null) {
      status = report.status();
    }
  }

  private static boolean isBirth(Kernel.Report report) {
    return report.event() >= EVENT_FORK && report.event() <= EVENT_CLONE;
  }

  private void admit(int tid) {
    if (tid != 0) {
      others.add(tid);
      claim(tid);
    }
  }

  private void claim(int tid) {
    Kernel.Report early = unclaimed.remove(tid);
    if (early != null) {
      claimed.add(early);
    }
  }

  private void passOn(Kernel.Report report) {
    if (!report.isStop()) {
      return;
    }
    if (!others.contains(report.tid())) {
      unclaimed.put(report.tid(), report);
      return;
    }
    if (isBirth(report)) {
      admit(kernel.otherThread(report.tid()));
    }
    boolean isSignal =
        report.event() == 0
            && report.stopSignal() != Subject.SYSTEM_CALL_STOP
            && !(report.stopSignal() == Kernel.SIGTRAP && released.contains(report.tid()));
    kernel.resume(report.tid(), Kernel.Resumption.FREELY, isSignal ? report.stopSignal() : 0);
  }

  private @Nullable Event executed(int pid) throws IOException {
    others.remove(kernel.otherThread(pid));
    if (subject != null && subject.pid == pid) {
      subject.close();
      subject = null;
    }
    if ((subject == null || wanted.program().isInChild())
        && status == null
        && Proc.program(pid).equals(program)) {
      return takeAsSubject(pid, wanted.program());
    }
    others.add(pid);
    kernel.resume(pid, Kernel.Resumption.FREELY, 0);
    return null;
  }

  private Event takeAsSubject(int pid, ThreadName name) throws IOException {
    if (subject != null) {
      release(subject);
    }
    others.remove(pid);
    programPid = pid;
    subject = new Subject(kernel, pid, name, files, runtimeThreads);
    return new Event(Event.Kind.STARTED, requireNonNull(subject.task(pid)));
  }

  private void release(Subject old) {
    old.breakpoints.liftAll();
    for (Task task : old.tasks()) {
      others.add(task.tid);
      released.add(task.tid);
      if (task.state == Task.State.STOPPED) {
        kernel.resume(task.tid, Kernel.Resumption.FREELY, task.signal);
      }
    }
    old.close();
  }

  /** Ends the program, and gives a wrapper this long to clean up after it. */
  void finish(Duration grace) throws IOException {
    if (programPid != 0 && status() == null && !hasProgramEnded()) {
      kernel.kill(programPid);
    }
    long deadline = System.nanoTime() + grace.toNanos();
    while (root != programPid && others.contains(root) && System.nanoTime() < deadline) {
      next(TICK);
    }
  }

  private boolean hasProgramEnded() {
    return !others.contains(programPid) && (subject == null || subject.tasks().isEmpty());
  }

  /** Returns once every process has gone. An id is never reused before it is waited for. */
  @Override
  public void close() {
    if (subject != null) {
      subject.tasks().forEach(task -> kernel.kill(task.tid));
      subject.close();
    }
    others.forEach(kernel::kill);
    unclaimed.keySet().forEach(kernel::kill);
    for (Kernel.Report report = kernel.await(0);
        kernel.hasChildren();
        report = kernel.await(TICK)) {
      if (report != null && report.isStop()) {
        kernel.kill(report.tid());
      }
    }
  }
}

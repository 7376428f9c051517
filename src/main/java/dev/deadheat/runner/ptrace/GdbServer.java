package dev.deadheat.runner.ptrace;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.deadheat.model.run.Signals;
import dev.deadheat.os.Proc;
import java.io.IOException;
import java.util.HexFormat;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;

/**
 * Serves a run to gdb, as gdbserver would. Deadheat stays the tracer, so whatever the user sets,
 * steps or waits for, threads still go on only in the saved order.
 */
final class GdbServer {
  private static final String FEATURES =
      "PacketSize=8000;QStartNoAckMode+;multiprocess+;swbreak+;vContSupported+;qXfer:auxv:read+;"
          + "qXfer:exec-file:read+;qXfer:features:read+;qXfer:siginfo:read+;qXfer:threads:read+";
  private static final String OK = "OK";
  private static final String ERROR = "E01";

  /** gdb numbers SIGBUS and SIGSYS in its own way. */
  private static final Map<Integer, Integer> GDB_SIGNALS = Map.of(7, 10, 31, 12);

  private final Ptrace ptrace;
  private final NativeRun run;
  private final GdbLink link;
  private final NativeScheduler scheduler;
  private final Tracee tracee;
  private final GdbFiles files;
  private Task selected;
  private String lastStop = "";
  private boolean hasEnded;

  GdbServer(Ptrace ptrace, NativeRun run, GdbLink link) {
    this.ptrace = ptrace;
    this.run = run;
    this.link = link;
    scheduler = requireNonNull(run.scheduler());
    tracee = scheduler.tracee;
    files = new GdbFiles(tracee.pid);
    selected = tracee.tasks().iterator().next();
  }

  /** Takes a run that has been halted. Returns when gdb has gone, or the program has ended. */
  void serve(Stop first) throws IOException {
    lastStop = report(first);
    for (String packet; !hasEnded && (packet = link.receive()) != null; ) {
      link.send(answer(packet));
    }
  }

  private String answer(String packet) throws IOException {
    String[] words = packet.substring(Math.min(1, packet.length())).split("[,:]", -1);
    return switch (packet.isEmpty() ? ' ' : packet.charAt(0)) {
      case '?' -> lastStop;
      case 'H' -> {
        selected = packet.charAt(1) == 'g' ? taskOf(packet).orElse(selected) : selected;
        yield OK;
      }
      case 'T' -> taskOf(packet).isPresent() ? OK : ERROR;
      case 'g' -> GdbRegisters.read(ptrace, selected);
      case 'G' -> {
        GdbRegisters.write(ptrace, selected, words[0]);
        yield OK;
      }
      case 'm' -> {
        byte[] bytes = tracee.space.read(GdbLink.number(words[0]), (int) GdbLink.number(words[1]));
        yield bytes.length == 0 ? ERROR : HexFormat.of().formatHex(bytes);
      }
      case 'M' ->
          tracee.space.write(GdbLink.number(words[0]), HexFormat.of().parseHex(words[2]))
              ? OK
              : ERROR;
      case 'Z', 'z' -> breakpoint(packet.charAt(0) == 'Z', words);
      case 'D' -> end();
      default -> query(packet, packet.split("[:;]", -1));
    };
  }

  private String query(String packet, String[] words) throws IOException {
    return switch (words[0]) {
      case "qSupported" -> FEATURES;
      case "QStartNoAckMode" -> {
        link.stopAcknowledging();
        yield OK;
      }
      case "qAttached" -> "0";
      case "qC" -> "QC" + idOf(selected);
      case "qXfer" -> transfer(words[1], words[words.length - 1].split(",", -1));
      case "vFile" -> files.answer(words[1], words[2].split(",", -1));
      case "vCont?" -> "vCont;c;C;s;S";
      case "vCont" -> resume(packet.substring("vCont;".length()).split(";", -1));
      case "vKill" -> end();
      default -> "";
    };
  }

  /** Detaching ends the program too: without its tracer it would lose the order. */
  private String end() {
    hasEnded = true;
    return OK;
  }

  /** Watchpoints are left to gdb, which then steps. */
  private String breakpoint(boolean isSet, String[] words) {
    if (!words[0].equals("0") && !words[0].equals("1")) {
      return "";
    }
    long address = GdbLink.number(words[1]);
    if (!isSet) {
      run.requests.breakpoints.remove(address);
    } else if (tracee.space.read(address, 1).length == 0) {
      return ERROR;
    } else {
      run.requests.breakpoints.add(address);
    }
    return OK;
  }

  private String transfer(String object, String[] range) {
    byte[] content =
        switch (object) {
          case "auxv" -> Proc.read(tracee.pid, "auxv");
          case "exec-file" -> Proc.program(tracee.pid).getBytes(UTF_8);
          case "features" -> GdbRegisters.DESCRIPTION.getBytes(UTF_8);
          case "siginfo" -> ptrace.signalInfo(selected.tid);
          default -> threadList().getBytes(UTF_8);
        };
    long offset = GdbLink.number(range[0]);
    long length = GdbLink.number(range[1]);
    return (offset + length < content.length ? "m" : "l") + GdbLink.binary(content, offset, length);
  }

  private String threadList() {
    return tracee.tasks().stream()
        .filter(task -> task.state == Task.State.STOPPED)
        .map(
            task ->
                "<thread id=\"%s\" name=\"%s\"/>"
                    .formatted(idOf(task), task.name == null ? "runtime" : task.name.path()))
        .collect(Collectors.joining("", "<threads>", "</threads>"));
  }

  /** Every thread goes on, whichever gdb names: the order says which can. */
  private String resume(String[] actions) throws IOException {
    for (String action : actions) {
      Task task = taskOf(action).orElse(selected);
      if (Character.isUpperCase(action.charAt(0))) {
        task.signal = linuxSignal((int) GdbLink.number(action.substring(1, 3)));
      }
      if (Character.toLowerCase(action.charAt(0)) == 's') {
        run.requests.stepper = task;
        scheduler.favour(task);
      } else if (taskOf(action).isPresent()) {
        scheduler.favour(task);
      }
    }
    Stop stop = run.advance(link::isInterrupted);
    run.requests.stepper = null;
    run.halt();
    lastStop = report(stop);
    return lastStop;
  }

  private String report(Stop stop) {
    if (run.hasEnded() || tracee.tasks().isEmpty()) {
      hasEnded = true;
      int signal = run.status() & 0x7F;
      return (signal == 0 ? "W%02x;process:%x" : "X%02x;process:%x")
          .formatted(signal == 0 ? run.status() >> 8 & 0xFF : gdbSignal(signal), tracee.pid);
    }
    Task task = stop.task();
    selected =
        task != null
            ? task
            : selected.state == Task.State.STOPPED ? selected : tracee.tasks().iterator().next();
    int signal =
        switch (stop.reason()) {
          case FAILED -> gdbSignal(selected.signal);
          case INTERRUPTED -> Signals.INTERRUPT;
          case AT_POINT, BREAKPOINT, STEPPED, ENDED -> Ptrace.SIGTRAP;
        };
    // gdb says whether the signal is delivered.
    selected.signal = stop.reason() == Stop.Reason.FAILED ? 0 : selected.signal;
    return "T%02xthread:%s;%s"
        .formatted(
            signal, idOf(selected), stop.reason() == Stop.Reason.BREAKPOINT ? "swbreak:;" : "");
  }

  private static int gdbSignal(int signal) {
    return GDB_SIGNALS.getOrDefault(signal, signal);
  }

  private static int linuxSignal(int signal) {
    return GDB_SIGNALS.keySet().stream()
        .filter(own -> gdbSignal(own) == signal)
        .findFirst()
        .orElse(signal);
  }

  private String idOf(Task task) {
    return "p%x.%x".formatted(tracee.pid, task.tid);
  }

  /** The thread whose id ends the text; empty for "any" and "all". */
  private Optional<Task> taskOf(String text) {
    String tid = text.substring(text.lastIndexOf('.') + 1);
    return text.contains(".") && !tid.startsWith("-")
        ? Optional.ofNullable(tracee.task((int) GdbLink.number(tid)))
        : Optional.empty();
  }
}

package dev.deadheat.runner.kernel;

import dev.deadheat.binary.kernel.KernelModule;
import dev.deadheat.model.finding.Effect;
import dev.deadheat.model.finding.Symptom;
import dev.deadheat.model.plan.Chain;
import dev.deadheat.model.plan.Point;
import dev.deadheat.model.plan.Replay;
import dev.deadheat.model.plan.Site;
import dev.deadheat.model.plan.SitePair;
import dev.deadheat.model.probe.Plugin;
import dev.deadheat.runner.gdb.DebugRequest;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.locks.LockSupport;

/** Hands a stopped guest to gdb, through QEMU's stub. Each CPU is one of gdb's threads. */
record GuestDebugger(
    DebugRequest request,
    Replay replay,
    GuestContents contents,
    AddressMap addresses,
    Path folder) {
  /** In the order of QEMU's state. */
  private static final List<String> REGISTERS =
      List.of("rax rcx rdx rbx rsp rbp rsi rdi r8 r9 r10 r11 r12 r13 r14 r15 rip".split(" ", -1));

  PluginChannel.Stop stop() {
    Integer step = request.step();
    if (step != null) {
      List<Point> points = Chain.pointsOf(replay.order()).toList();
      int index =
          points.indexOf(replay.scheduleAnchors().pointOfStep(Math.max(step, 1)).orElse(null));
      if (index >= 0) {
        return new PluginChannel.Stop(index + 1, null);
      }
    }
    Symptom symptom = replay.symptom();
    List<Site> sites = List.copyOf(symptom.sites());
    boolean isRace = symptom.effect() == Effect.NONE_SEEN;
    return new PluginChannel.Stop(
        Plugin.STOP_AT_END, isRace ? SitePair.of(sites.getFirst(), sites.getLast()) : null);
  }

  /** If the run has come to the stop, returns when the user has left gdb. */
  void attend(Qemu qemu, PluginChannel channel) throws IOException {
    long[] stopped = channel.stopped();
    if (request.hasStopped() || stopped.length == 0) {
      return;
    }

    Path socket = qemu.socket("gdb");
    try (Monitor monitor = new Monitor(qemu)) {
      // QEMU answers only when every CPU has stopped, and the plugin still holds one.
      monitor.send("stop", "");
      LockSupport.parkNanos(Duration.ofMillis(300).toNanos());
      channel.order(Plugin.ORDER_GO_ON);
      monitor.await("query-status", "paused");
      monitor.ask(
          "human-monitor-command",
          "'command-line': 'gdbserver unix:" + socket + ",server=on,wait=off'");
      monitor.await("query-status", "paused");
    }
    request.handOver(commands(socket, stopped));
  }

  private List<String> commands(Path socket, long[] stopped) throws IOException {
    List<String> commands = new ArrayList<>(List.of("set confirm off"));
    Path vmlinux = Files.createSymbolicLink(folder.resolve("vmlinux"), contents.kernel().elf());
    commands.add("file \"" + vmlinux + "\"");
    for (KernelModule module : contents.traced()) {
      commands.add(symbolsOf(module));
    }
    commands.addAll(List.of("target remote " + socket, "thread " + stopped[0]));
    // The CPU has gone on to the end of its block, or into the kernel's handler of the fault.
    for (int i = 0; stopped[REGISTERS.size()] != 0 && i < REGISTERS.size(); i++) {
      commands.add("set $%s = 0x%x".formatted(REGISTERS.get(i), stopped[i + 1]));
    }
    commands.add("frame");
    return commands;
  }

  /** From the linked file: in a .ko, gdb lets the functions of different sections overlap. */
  private String symbolsOf(KernelModule module) {
    StringBuilder command = new StringBuilder("add-symbol-file \"" + module.linked() + "\"");
    for (KernelModule.Section section : module.sections()) {
      long address = addresses.addressOf(new Site(module.path().toString(), section.offset()));
      if (address != 0 && section.name().matches("\\.(text|data|bss|rodata)[\\w.]*")) {
        command.append(" -s %s 0x%x".formatted(section.name(), address));
      }
    }
    return command.toString();
  }
}

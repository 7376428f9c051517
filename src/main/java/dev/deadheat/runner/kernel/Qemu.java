package dev.deadheat.runner.kernel;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.deadheat.model.BadInputException;
import dev.deadheat.model.probe.Plugin;
import dev.deadheat.os.Environment;
import dev.deadheat.os.Scratch;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** One QEMU process, with no network. It ends with the thread that started it. */
final class Qemu implements AutoCloseable {

  static final long MEMORY = 1L << 30;
  static final String MEMORY_FILE = "memory";
  static final String INITRAMFS_FILE = "initramfs";

  private static final String VARIABLE = "DEADHEAT_QEMU";

  /** A held CPU must set off no watchdog, and the plugin must find the kernel as it was linked. */
  private static final String KERNEL_OPTIONS =
      "console=ttyS0 quiet nokaslr noreplace-smp mitigations=off oops=panic panic=-1 nowatchdog"
          + " rcupdate.rcu_cpu_stall_suppress=1 rcupdate.rcu_expedited=1 irqaffinity=0"
          + " tsc=reliable no_timer_check slub_debug=FZP init_on_alloc=1 cryptomgr.notests"
          + " 8250.nr_uarts=4 nopti isolcpus=%d-%d"
              .formatted(Plugin.AGENT_CPU + 1, Plugin.QUEUED_WORK_CPU - 1);

  private final Process process;
  private final Path folder;
  private final Scratch sockets;
  private final ByteArrayOutputStream line = new ByteArrayOutputStream();

  /**
   * Starts it in a folder of its own, whose parent has the memory and the initramfs.
   *
   * @param writesMemory whether changes go to the memory's file, or stay in this process
   */
  Qemu(
      Path kernel, Path folder, boolean writesMemory, Optional<ScratchDisk> disk, List<String> more)
      throws IOException {
    this.folder = folder;
    List<String> command = new ArrayList<>(List.of("setpriv", "--pdeathsig", "KILL"));
    command.addAll(List.of("setsid", program().toString(), "-kernel", kernel.toString()));
    command.addAll(List.of("-append", KERNEL_OPTIONS));
    command.addAll(List.of(machine(writesMemory).split("\\s+", -1)));
    if (disk.isPresent()) {
      String image = in(disk.get().image());
      command.addAll(List.of("-drive", "if=none,id=disk,format=raw,cache=unsafe,file=" + image));
      command.addAll(List.of("-device", "virtio-blk-pci,drive=disk,num-queues=1"));
    }
    sockets = Scratch.inMemory();
    command.addAll(List.of("-qmp", "unix:" + socket("monitor") + ",server=on,wait=off"));
    command.addAll(more);
    process =
        Environment.asUser(command)
            .directory(folder.toFile())
            .redirectError(folder.resolve("qemu-errors").toFile())
            .start();
  }

  /** The serial ports are the console, the agent's line, and the workload's two outputs. */
  private static String machine(boolean writesMemory) {
    return """
    -nodefaults -no-user-config -display none -nic none -no-reboot
    -machine pc,memory-backend=ram -accel tcg,thread=multi -cpu Nehalem -smp %d -m %dB
    -object memory-backend-file,id=ram,size=%2$d,mem-path=../%s,share=%s -initrd ../%s
    -chardev file,id=console,path=console -device isa-serial,chardev=console,index=0
    -chardev stdio,id=agent,signal=off -device isa-serial,chardev=agent,index=1
    -chardev file,id=out,path=stdout,append=on -device isa-serial,chardev=out,index=2,irq=5
    -chardev file,id=err,path=stderr,append=on -device isa-serial,chardev=err,index=3,irq=7\
    """
        .formatted(
            Plugin.GUEST_CPUS, MEMORY, MEMORY_FILE, writesMemory ? "on" : "off", INITRAMFS_FILE);
  }

  /** A path as the value of one of QEMU's options. */
  static String in(Path file) {
    return file.toString().replace(",", ",,");
  }

  /**
   * Finds QEMU.
   *
   * @throws BadInputException if it is missing
   */
  static Path program() {
    String named = System.getenv().getOrDefault(VARIABLE, "");
    String name = named.isBlank() ? "qemu-system-x86_64" : named;
    return (name.contains("/")
            ? Optional.of(Path.of(name).toAbsolutePath()).filter(Files::isExecutable)
            : HostCommands.find(name))
        .orElseThrow(
            () ->
                new BadInputException(
                    "cannot find %s. Install it (apt-get install qemu-system-x86), or set %s to its path."
                        .formatted(name, VARIABLE)));
  }

  /** A short path for a socket of this process. */
  Path socket(String name) {
    return sockets.path().resolve(name);
  }

  boolean isAlive() {
    return process.isAlive();
  }

  /** Has the agent make one run, with as much of the input as it takes. */
  void startRun(byte[] input) {
    int length = Math.min(input.length, Plugin.MAX_GUEST_INPUT);
    ByteBuffer order =
        ByteBuffer.allocate(1 + Integer.BYTES + length).order(ByteOrder.LITTLE_ENDIAN);
    tellAgent(order.put((byte) 'r').putInt(length).put(input, 0, length).array());
  }

  /** Has the agent end the workload, as if it had passed. */
  void cutRunShort() {
    tellAgent(new byte[] {'k'});
  }

  private void tellAgent(byte[] order) {
    try {
      process.getOutputStream().write(order);
      process.getOutputStream().flush();
    } catch (IOException _) {
      // QEMU has ended, which its owner sees next.
    }
  }

  /**
   * The first word of the agent's next line, and the rest. The word is empty until all has come.
   *
   * @throws BadInputException if it tells of an error
   */
  String[] agentSays() throws IOException {
    for (InputStream said = process.getInputStream(); said.available() > 0; ) {
      int next = said.read();
      if (next == '\n') {
        String[] words = line.toString(UTF_8).split(" ", 2);
        line.reset();
        if (words[0].equals("error")) {
          throw refusal("the guest " + words[1] + ".");
        }
        return words;
      }
      line.write(next);
    }
    return new String[] {""};
  }

  long consoleLength() {
    return folder.resolve("console").toFile().length();
  }

  /** What the kernel has printed since the console had this length. */
  String consoleFrom(long start) throws IOException {
    if (consoleLength() <= start) {
      return "";
    }
    try (InputStream console = Files.newInputStream(folder.resolve("console"))) {
      console.skipNBytes(start);
      return new String(console.readNBytes(1 << 20), UTF_8);
    }
  }

  String errors() throws IOException {
    return new String(Files.readAllBytes(folder.resolve("qemu-errors")), UTF_8).strip();
  }

  /** The complaint, with QEMU's own words and the end of the console. */
  BadInputException refusal(String complaint) throws IOException {
    List<String> console = consoleFrom(Math.max(0, consoleLength() - 8192)).lines().toList();
    List<String> lines = new ArrayList<>(List.of(complaint));
    errors().lines().forEach(lines::add);
    lines.add(console.isEmpty() ? "The console is empty." : "The console ends with:");
    console.stream().skip(Math.max(0, console.size() - 25)).forEach(last -> lines.add("  " + last));
    return new BadInputException(String.join("\n", lines));
  }

  @Override
  public void close() {
    process.destroyForcibly().onExit().join();
    sockets.close();
  }
}

package dev.deadheat.runner.ptrace;

import com.github.icedland.iced.x86.dec.Decoder;
import dev.deadheat.binary.Modules;
import dev.deadheat.binary.elf.Sanitizers;
import dev.deadheat.model.BadInputException;
import dev.deadheat.model.plan.NativePlan;
import dev.deadheat.model.run.NativeOutcome;
import dev.deadheat.runner.NativeTarget;
import dev.deadheat.runner.gdb.DebugRequest;
import dev.deadheat.runner.process.Program;
import dev.deadheat.runner.process.RunEnvironment;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.function.BooleanSupplier;

/** Runs the unmodified program on the real CPU, and enforces an order through ptrace. */
public final class PtraceTarget implements NativeTarget {

  /**
   * Linux ties a tracee to one thread. This one has no other children, whose ends it could take.
   */
  private final ExecutorService tracer =
      Executors.newSingleThreadExecutor(Thread.ofPlatform().daemon().name("tracer").factory());

  private final Future<Ptrace> ptrace = tracer.submit(Ptrace::new);
  private final Modules files = new Modules();
  private final Traps traps = new Traps(files);
  private final RunEnvironment runEnvironment;
  private final Map<String, String> variables;
  private final BooleanSupplier isStopped;

  /** Closing it closes the run environment. A run is abandoned once it is stopped. */
  public PtraceTarget(
      RunEnvironment runEnvironment, Map<String, String> variables, BooleanSupplier isStopped) {
    this.variables = variables;
    this.runEnvironment = runEnvironment;
    this.isStopped = isStopped;
  }

  /** Loads the slowest classes on another processor, while the caller reads its files. */
  public static void warmUp() {
    Thread.ofPlatform()
        .daemon()
        .start(
            () -> {
              new Ptrace().close();
              new Decoder(64, new byte[1], 0).decode();
            });
  }

  @Override
  public NativeOutcome run(NativePlan plan) {
    return trace(
        () -> {
          try (NativeRun run = start(plan, new Requests())) {
            run.advance(isStopped);
            return run.finish();
          }
        });
  }

  /** Runs to the stop or else to the failure, halts every thread, and serves the run to gdb. */
  public NativeOutcome debug(NativePlan plan, DebugRequest request) {
    Requests requests = new Requests();
    requests.stopsAtStart = Objects.equals(request.step(), 0);
    requests.point = request.point();
    NativePlan watching = requests.point == null ? plan : plan.watching(requests.point);
    NativeRun run = trace(() -> start(watching, requests));
    try {
      Stop stop = trace(() -> run.advance(isStopped));
      if (stop.task() != null) {
        serve(run, stop, request);
      }
      return trace(run::finish);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    } finally {
      tracer.execute(run::close);
    }
  }

  private void serve(NativeRun run, Stop stop, DebugRequest request) throws IOException {
    run.requests.point = null;
    run.requests.breakpoints.clear();
    run.requests.hasDebugger = true;
    Future<?> served;
    try (GdbSocket socket = new GdbSocket()) {
      served =
          tracer.submit(
              () -> {
                run.halt();
                try (GdbLink link = socket.accept().orElse(null)) {
                  if (link != null) {
                    new GdbServer(ptrace.resultNow(), run, link).serve(stop);
                  }
                }
                return run;
              });
      List<String> commands = new ArrayList<>(socket.commands());
      if (request.isInteractive()) {
        commands.add(
            "echo " + place(stop, request) + ". Threads go on only in the saved order.\\n");
      }
      request.handOver(commands);
    }
    await(served);
  }

  private static String place(Stop stop, DebugRequest request) {
    return switch (stop.reason()) {
      case AT_POINT -> "Before step " + request.step();
      case FAILED -> "At the failure";
      default -> "At the start";
    };
  }

  private NativeRun start(NativePlan plan, Requests requests) throws IOException {
    if (Program.isSetuid(Path.of(plan.program()))) {
      throw new BadInputException(
          plan.program()
              + " is setuid or setgid, and would run without its rights when traced. Replay a copy"
              + " made with cp, as the user that it needs.");
    }
    // Some releases of the sanitizers cannot start where addresses are very random.
    if (files.of(plan.program()).filter(Sanitizers::hasAny).isPresent()) {
      Spawn.withoutRandomAddresses(ptrace.resultNow());
    }
    Optional<String> complaint = runEnvironment.prepare(plan.runOptions().input(), isStopped);
    if (complaint.isPresent()) {
      throw new BadInputException(complaint.get());
    }
    return new NativeRun(
        ptrace.resultNow(), plan, traps, files, runEnvironment, variables, requests);
  }

  private <T> T trace(Callable<T> work) {
    return await(tracer.submit(work));
  }

  private static <T> T await(Future<T> work) {
    try {
      return work.get();
    } catch (ExecutionException e) {
      throw e.getCause() instanceof RuntimeException cause ? cause : new IllegalStateException(e);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new IllegalStateException(e);
    }
  }

  @Override
  public void close() {
    try (runEnvironment;
        tracer) {
      tracer.execute(() -> ptrace.resultNow().close());
    }
  }
}

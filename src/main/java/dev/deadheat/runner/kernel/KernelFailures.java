package dev.deadheat.runner.kernel;

import dev.deadheat.binary.Modules;
import dev.deadheat.model.finding.Frame;
import dev.deadheat.model.plan.Context;
import dev.deadheat.model.plan.Site;
import dev.deadheat.model.run.Failure;
import dev.deadheat.model.run.Memory;
import dev.deadheat.model.run.RunThread;
import dev.deadheat.model.run.Signals;
import dev.deadheat.model.run.Step;
import dev.deadheat.model.run.StepKind;
import dev.deadheat.runner.kernel.KernelReport.Kind;
import dev.deadheat.runner.protocol.Contexts;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Makes one failure of what the plugin saw and what the kernel printed. */
final class KernelFailures {
  private static final int SIGILL = 4;

  private final AddressMap addresses;
  private final Contexts contexts;
  private final Modules files = new Modules();

  KernelFailures(AddressMap addresses, Contexts contexts) {
    this.addresses = addresses;
    this.contexts = contexts;
  }

  /**
   * A hold can cause a stall or a hung task. So only a run that did not end fails by the latter.
   */
  static Optional<KernelReport> decisive(List<KernelReport> reports, boolean hasEnded) {
    return reports.stream()
        .filter(report -> report.kind() != Kind.STALL)
        .filter(report -> report.kind() != Kind.HUNG_TASK || !hasEnded)
        .min(Comparator.comparing(report -> report.kind() == Kind.HUNG_TASK));
  }

  Failure of(KernelReport report, @Nullable Failure seen) {
    Failure.Kind kind =
        switch (report.kind()) {
          case USE_AFTER_FREE -> Failure.Kind.USE_AFTER_FREE;
          case DOUBLE_FREE -> Failure.Kind.DOUBLE_FREE;
          case OUT_OF_BOUNDS -> Failure.Kind.HEAP_OVERFLOW;
          case HUNG_TASK -> Failure.Kind.TIMEOUT;
          default -> Failure.Kind.SIGNAL;
        };
    int signal =
        switch (report.kind()) {
          case WARNING -> Signals.ABORT;
          case OOPS -> Signals.SEGMENTATION;
          default -> SIGILL;
        };
    Step culprit =
        seen == null
            ? new Step(RunThread.MAIN, StepKind.YIELD, Context.NONE, 0, 0, 0, 0)
            : seen.culprit();
    return new Failure(
        kind,
        signal,
        withPrintedStack(culprit, report),
        seen == null ? new Memory.Other() : seen.memory(),
        seen == null ? List.of() : seen.others(),
        report.headline(),
        List.of());
  }

  /** The kernel's own stack also has the frames of untraced code. */
  private Step withPrintedStack(Step culprit, KernelReport report) {
    List<Site> printed = report.frames().stream().flatMap(frame -> siteOf(frame).stream()).toList();
    if (printed.size() < 2) {
      return culprit;
    }
    // What leads to a system call is left out.
    List<Site> fromCall =
        printed.reversed().stream().dropWhile(site -> !isSystemCall(site)).toList();
    Context context = Context.NONE;
    for (Site site : fromCall.isEmpty() ? printed.reversed() : fromCall) {
      context = contexts.of(site, context);
    }
    return new Step(
        culprit.thread(), culprit.kind(), context, 0, culprit.address(), 0, culprit.value());
  }

  private boolean isSystemCall(Site site) {
    return files
        .of(site.module())
        .flatMap(file -> file.functionAt(site.offset()))
        .flatMap(function -> new Frame(function.name(), null, 0).systemCall())
        .isPresent();
  }

  private Optional<Site> siteOf(KernelReport.StackEntry frame) {
    return addresses
        .fileOf(frame.module())
        .flatMap(
            path -> files.of(path).flatMap(frame::addressIn).map(offset -> new Site(path, offset)));
  }
}

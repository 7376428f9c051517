package dev.deadheat.runner.kernel;

import dev.deadheat.binary.kernel.KernelImage;
import dev.deadheat.model.finding.Frame;
import dev.deadheat.model.launch.Guest;
import dev.deadheat.model.plan.Site;
import dev.deadheat.model.plan.ThreadName;
import dev.deadheat.model.run.Step;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Pattern;

/** Tells the system calls that a workload is about from what every program does beside them. */
final class OwnCalls {
  /** The C library makes these for a thread's stack, its heap and its locks. */
  private static final Pattern UPKEEP =
      Pattern.compile("mmap.*|munmap|mprotect|madvise|brk|futex|rt_sig.*|exit.*|wait.*");

  private final KernelImage kernel;
  private final Map<Site, Boolean> areOwn = new ConcurrentHashMap<>();

  OwnCalls(KernelImage kernel) {
    this.kernel = kernel;
  }

  /** 0 in such a call; 1 in work that it may have queued; 2 in upkeep or a page fault. */
  int remotenessOf(Step step) {
    ThreadName thread = step.thread().name();
    if (thread.equals(Guest.KERNEL_THREAD) || thread.equals(Guest.INTERRUPT)) {
      return 1;
    }
    return step.context().sites().stream()
            .anyMatch(site -> areOwn.computeIfAbsent(site, this::isInOwnCall))
        ? 0
        : 2;
  }

  /** The release of a file may come after its call has returned. */
  private boolean isInOwnCall(Site site) {
    String function =
        site.module().equals(kernel.path().toString())
            ? kernel.file().functionAt(site.offset()).map(symbol -> symbol.name()).orElse("")
            : "";
    return function.equals("__fput")
        || new Frame(function, null, 0)
            .systemCall()
            .filter(UPKEEP.asMatchPredicate().negate())
            .isPresent();
  }
}

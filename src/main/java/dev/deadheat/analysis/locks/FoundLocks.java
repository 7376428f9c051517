package dev.deadheat.analysis.locks;

import dev.deadheat.binary.Modules;
import dev.deadheat.binary.elf.ElfFile;
import dev.deadheat.binary.kernel.KernelImage;
import dev.deadheat.binary.locks.LockFinder;
import dev.deadheat.binary.locks.LockProtocol;
import dev.deadheat.model.Fingerprints;
import dev.deadheat.model.Phase;
import dev.deadheat.model.Supervisor;
import dev.deadheat.model.plan.Site;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The sites that the lock finder takes for acquisitions, and what runs have shown of each. */
public final class FoundLocks {
  /** Each case of a test program is a campaign, and all have the same code. */
  private static final Map<String, Map<Long, LockProtocol>> BY_CONTENT = new ConcurrentHashMap<>();

  private final Function<String, Map<Long, LockProtocol>> finder;
  private final Map<String, Map<Long, LockProtocol>> searched = new HashMap<>();
  private final Set<Site> confirmed = new HashSet<>();
  private final Set<Site> refuted = new HashSet<>();

  /** {@code finder} gives a module's acquiring sites by offset. It is slow, and is asked once. */
  public FoundLocks(Function<String, Map<Long, LockProtocol>> finder) {
    this.finder = finder;
  }

  /** A kernel's lock functions are known before its first run, and come as steps of their own. */
  public static FoundLocks in(Modules modules, Supervisor supervisor) {
    return new FoundLocks(
        path ->
            modules
                .of(path)
                .filter(file -> !KernelImage.isKernel(file))
                .flatMap(file -> find(path, file, supervisor))
                .orElse(Map.of()));
  }

  private static Optional<Map<Long, LockProtocol>> find(
      String path, ElfFile file, Supervisor supervisor) {
    String content = Fingerprints.of(Path.of(path)).orElse(path);
    return supervisor.unlessStopped(
        Phase.FINDING_LOCKS,
        () -> BY_CONTENT.computeIfAbsent(content, _ -> LockFinder.find(file).protocols()));
  }

  /** Judges the sites by these steps, and gives the holds that can be trusted after that. */
  List<FoundHold> holdsIn(DeferredSteps deferred) {
    if (!searched.keySet().containsAll(deferred.modulesWithAtomics())) {
      LockModuleFilter filter = new LockModuleFilter();
      deferred.replayWhileComplete(filter);
      filter.modules().forEach(module -> searched.computeIfAbsent(module, finder));
    }
    if (searched.values().stream().allMatch(Map::isEmpty)) {
      return List.of();
    }
    LockConfirmation confirmation =
        new LockConfirmation(this::protocolAt, deferred.earlierCreations());
    deferred.replayWhileComplete(confirmation);
    LockEvidence evidence = confirmation.finish();
    refuted.addAll(evidence.refuted());
    confirmed.addAll(evidence.confirmed());
    confirmed.removeAll(refuted);
    return evidence.holds().stream().filter(hold -> confirmed.contains(hold.site())).toList();
  }

  public int confirmedCount() {
    return confirmed.size();
  }

  private @Nullable LockProtocol protocolAt(Site site) {
    return searched.getOrDefault(site.module(), Map.of()).get(site.offset());
  }
}

package dev.deadheat.binary.debuginfo;

import dev.deadheat.binary.Modules;
import dev.deadheat.binary.elf.ElfFile;
import dev.deadheat.binary.kernel.KernelFiles;
import dev.deadheat.model.finding.Frame;
import dev.deadheat.model.plan.Site;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.BooleanSupplier;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** Finds the member of a variable or heap block that some bytes belong to, by debug information. */
public final class Fields {
  private static final Pattern WORD = Pattern.compile("\\w+");
  private static final long MOST_DEBUG_BYTES = 50L << 20;

  private final Modules modules;
  private final Symbolizer symbolizer;
  private final BooleanSupplier mustStop;
  private final Map<String, DebugInfo> debugInfo = new HashMap<>();
  private final Map<Site, List<Scope>> scopes = new HashMap<>();

  Fields(Modules modules, Symbolizer symbolizer, BooleanSupplier mustStop) {
    this.mustStop = mustStop;
    this.modules = modules;
    this.symbolizer = symbolizer;
  }

  /** Whether the byte of a static variable has an {@code _Atomic} type. */
  public synchronized boolean isAtomic(Site data) {
    return variableAt(data)
        .filter(it -> debugInfoOf(data).isAtomic(it, data.offset() - it.address()))
        .isPresent();
  }

  /** The touch counts from the start of the variable, which is called {@code name}. */
  public synchronized Optional<Part> inGlobal(Site data, String name, Touch touch) {
    return variableAt(data).flatMap(it -> debugInfoOf(data).inGlobal(it, name, touch));
  }

  /**
   * The touch counts from the stack pointer at the function's entry hook, and so is negative in a
   * rewritten function.
   */
  public synchronized Optional<Part> inFrame(Site hook, Touch touch) {
    Optional<ElfFile> file = modules.of(hook.module());
    Optional<DebugInfo.Symbol> function = functionAt(hook);
    if (file.isEmpty() || function.isEmpty()) {
      return Optional.empty();
    }
    return (touch.offset() < 0
            ? Optional.of(Prologue.BEFORE)
            : Prologue.upTo(file.get(), function.get().address(), hook.offset()))
        .flatMap(bases -> debugInfoOf(hook).inFrame(function.get(), bases, touch));
  }

  /** The sites run from the inside out. */
  public synchronized Optional<Part> inBlock(
      long size, Touch touch, List<Site> allocation, List<Site> accesses) {
    return new HeapBlock(size, touch).part(scopesOf(allocation), scopesOf(accesses));
  }

  /** The words on the source lines of these frames. */
  public synchronized Set<String> wordsAt(List<Frame> frames) {
    return frames.stream()
        .flatMap(frame -> WORD.matcher(symbolizer.sources().line(frame).text()).results())
        .map(MatchResult::group)
        .collect(Collectors.toSet());
  }

  private List<Scope> scopesOf(List<Site> sites) {
    return sites.stream()
        .flatMap(site -> scopes.computeIfAbsent(site, this::scopesAt).stream())
        .toList();
  }

  private List<Scope> scopesAt(Site site) {
    return functionAt(site)
        .filter(_ -> symbolizer.frames(site).getFirst().file() != null)
        .flatMap(function -> debugInfoOf(site).function(function))
        .map(function -> Scope.along(debugInfoOf(site), function, symbolizer.lines(site)))
        .orElse(List.of());
  }

  private Optional<DebugInfo.Symbol> variableAt(Site data) {
    return modules.of(data.module()).flatMap(file -> file.dataAt(data.offset())).map(this::symbol);
  }

  private Optional<DebugInfo.Symbol> functionAt(Site site) {
    return modules
        .of(site.module())
        .flatMap(file -> file.functionAt(site.offset()))
        .map(this::symbol);
  }

  private DebugInfo.Symbol symbol(ElfFile.Symbol symbol) {
    String name = symbolizer.demangle(symbol.name()).replaceAll(" ?\\[(abi:|clone )[^]]*]", "");
    // clang puts a function's name before that of its static: main.count.
    String last = new Frame(name, null, 0).shortName().replaceFirst(".*(::|\\.)", "");
    return new DebugInfo.Symbol(symbol.name(), last, symbol.address(), symbol.size());
  }

  private DebugInfo debugInfoOf(Site site) {
    return debugInfo.computeIfAbsent(
        site.module(),
        module ->
            new DebugInfo(isTooLarge(module) ? List.of() : Readelf.unitsOf(module, mustStop)));
  }

  private boolean isTooLarge(String module) {
    return KernelFiles.isKernelCode(Path.of(module))
        || modules
            .of(module)
            .flatMap(file -> file.section(".debug_info"))
            .filter(section -> section.size() > MOST_DEBUG_BYTES)
            .isPresent();
  }
}
